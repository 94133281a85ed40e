import { showReplay, useNavigation } from '../frame/navigation.ts';

/** The goal that a request to show Replay was made for. */
export const tracedGoals = new WeakMap<object, { challenge: number; id: string }>();

/** Opens Replay on how a goal was reached. `challenge` is its place among the record's. */
export function traceGoal(location: string, id: string, challenge = 0): void {
  showReplay(location);
  const { replay } = useNavigation.getState();
  if (replay) tracedGoals.set(replay, { challenge, id });
}
