/** The names of a record's streams. Apart from their schemas, which are slow to load. */

/** The `driver` writer's streams. Each holds one JSON object a line. */
export const CHALLENGE_STREAM = 'challenge';

export const PLANTS_STREAM = 'plants';

export const SUBMISSIONS_STREAM = 'submissions';

export const probeStream = (goal: string): `probe/${string}` => `probe/${goal}`;

/** The `driver` writer's stream of what the player did, one JSON object a line. */
export const PLAYER_STREAM = 'player';
