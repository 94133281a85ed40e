export const CHALLENGE_STREAM = 'challenge';
