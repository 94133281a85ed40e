import { toastFailure } from '../ui/index.ts';
import { ask } from './ask.ts';
import { goToMoment, pickPacket, type ReplayStore } from './replay-state.ts';

/** Opens a goal's story, on the packet that carried its secret or else on the moment that it latched. */
export async function pickGoal(store: ReplayStore, challenge: number, id: string): Promise<void> {
  const played = store
    .getState()
    .recording.challenges[challenge]?.goals.find((one) => one.id === id);
  if (!played) return;
  const goal = { challenge, id };
  store.setState({ goal, sidebar: 'goals' });
  const wall = played.wall ?? played.submissions.at(-1)?.wall;
  if (wall !== undefined) goToMoment(store, { lane: '', wall });
  const packets = await ask(store, 'goalPackets', { challenge, goal: id }).catch(toastFailure);
  const row = packets && (packets.rows.find((one) => one.id === packets.cited) ?? packets.rows[0]);
  if (row && store.getState().goal === goal) pickPacket(store, row);
}
