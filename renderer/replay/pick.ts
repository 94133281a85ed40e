/** Choosing a step, a process or a finding: each moves the playhead, and becomes what B bookmarks. */
import type { ProcessKey, Step } from '../../core/analysis/story/types.ts';
import type { Finding } from '../../core/format/findings.ts';
import { toastFailure } from '../ui/index.ts';
import { ask } from './ask.ts';
import {
  type GoalKey,
  goToMoment,
  pickCommand,
  pickPacket,
  type ReplayStore,
  selectRange,
} from './replay-state.ts';

/** Opens a goal's story, on the packet that carried its secret or else on the moment that it latched. */
export async function pickGoal(store: ReplayStore, challenge: number, id: string): Promise<void> {
  const goal = { challenge, id };
  store.setState({ goal, sidebar: 'story' });
  const played = store
    .getState()
    .recording.challenges[challenge]?.goals.find((one) => one.id === id);
  if (!played) return;
  const wall = played.wall ?? played.submissions.at(-1)?.wall;
  if (wall !== undefined) goToMoment(store, { lane: '', wall });
  if (!played.segment) return;
  const packets = await ask(store, 'goalPackets', { challenge, goal: id }).catch(toastFailure);
  const row = packets && (packets.rows.find((one) => one.id === packets.cited) ?? packets.rows[0]);
  if (row && store.getState().goal === goal) pickPacket(store, row);
}

export function pickProcess(store: ReplayStore, { guest, pid, start }: ProcessKey): void {
  goToMoment(store, { lane: '', wall: start });
  store.setState({ process: { guest, pid, start }, treeGuest: guest });
}

export function showPackets(store: ReplayStore, filter: string): void {
  selectRange(store);
  store.setState({ filter, list: 'packets' });
}

export function pickStep(
  store: ReplayStore,
  { challenge, id }: GoalKey,
  place: number,
  step: Step,
): void {
  const { wall, text, quote, cites, lane = '', process, hop } = step;
  goToMoment(store, { lane, wall });
  const subject = { kind: 'step', challenge, goal: id, step: place } as const;
  store.setState({
    picked: { subject, wall, title: text, quote, citation: cites[0] },
    process,
    packet: hop?.packet,
  });
  if (process) store.setState({ treeGuest: process.guest, list: 'processes' });
  if (hop?.filter) showPackets(store, hop.filter);
}

export async function pickFinding(store: ReplayStore, finding: Finding): Promise<void> {
  const { subject, wall, title, quote, citation } = finding;
  goToMoment(store, {
    wall,
    lane: subject?.kind === 'moment' ? subject.lane : (citation?.stream ?? ''),
  });
  if (subject?.kind === 'process') {
    pickProcess(store, subject);
    store.setState({ list: 'processes' });
  } else if (subject?.kind === 'packet') {
    pickPacket(store, (await ask(store, 'packet', subject)).row);
  } else if (subject?.kind === 'step') {
    const goal = { challenge: subject.challenge, id: subject.goal };
    const step = (await ask(store, 'story', subject)).steps[subject.step];
    store.setState({ goal, sidebar: 'story' });
    if (step) pickStep(store, goal, subject.step, step);
  } else if (subject) {
    const { rows } = await ask(store, 'commands', {});
    const command = rows.findLast(({ lane, from }) => lane === subject.lane && from <= wall);
    if (command) pickCommand(store, command);
    else store.setState({ picked: { subject, wall, title, quote, citation } });
  }
}
