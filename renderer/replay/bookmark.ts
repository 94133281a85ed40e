import type { Finding } from '../../core/format/findings.ts';
import { api } from '../api/client.ts';
import { toast } from '../ui/index.ts';
import { readKept, writeKept } from '../window/kept.ts';
import { ask } from './ask.ts';
import { isInPane, panesOf, type ReplayState, type ReplayStore } from './replay-state.ts';

const QUOTED_LINES = 20;

async function pickedThing(store: ReplayStore): Promise<Partial<Finding>> {
  const state = store.getState();
  const { packet, process, picked, command, wall } = state;
  if (picked && (picked.wall === wall || (packet === undefined && !process && isInPane(state))))
    return picked;
  if (process) {
    const { guest, pid, start, name, line, citation } = await ask(store, 'process', process);
    const subject = { kind: 'process', guest, pid, start } as const;
    return {
      subject,
      wall: start,
      title: `${name} on ${guest}`,
      quote: `Process ${pid}: ${line || name}`,
      citation,
    };
  }
  if (packet !== undefined) {
    const { row } = await ask(store, 'packet', { packet });
    const quote = `Packet ${row.number}: ${row.src} → ${row.dst} ${row.protocol} ${row.info}`;
    const subject = { kind: 'packet', packet } as const;
    return {
      subject,
      wall: row.wall,
      title: `${row.protocol} ${row.info}`,
      quote,
      citation: row.citation,
    };
  }
  const running = command && wall >= command.from && wall <= command.to ? command : undefined;
  const lane = running?.lane ?? panesOf(state)[0];
  if (lane === undefined) return {};
  const { text, citation } = await ask(store, 'screen', { lane, wall });
  const quote = text.split('\n').slice(-QUOTED_LINES).join('\n');
  return { subject: running && { kind: 'moment', lane }, title: running?.text, quote, citation };
}

/** A finding that is being written is kept until it is saved or discarded, its dialog open or not. */
export const draftKey = ({ recording }: ReplayState): string => `finding:${recording.notebook}`;

export function keepDraft(store: ReplayStore, draft: Finding | undefined): void {
  writeKept(draftKey(store.getState()), draft);
  store.setState({ editing: draft });
}

/** What was typed earlier and not saved comes first, since only one draft is kept. */
export function editFinding(store: ReplayStore, finding: Finding): void {
  const unsaved = readKept<Finding>(draftKey(store.getState()));
  if (unsaved && unsaved.id !== finding.id)
    toast('Save or discard this finding first.', { tone: 'info' });
  store.setState({ editing: unsaved ?? finding });
}

/** Drafts a finding on what is picked, or else on what the terminal shows. */
export async function bookmark(store: ReplayStore): Promise<void> {
  store.setState({ playing: false });
  const { wall = store.getState().wall, title = '', quote, ...about } = await pickedThing(store);
  const id = crypto.getRandomValues(new Uint32Array(2)).join('-');
  const texts = { title: title.slice(0, 300), note: '', quote: quote?.slice(0, 20_000) };
  editFinding(store, { id, wall, ...texts, ...about });
}

export async function changeFindings(
  store: ReplayStore,
  change: { put?: Finding; remove?: string },
): Promise<void> {
  const findings = await api.replay.changeFindings({
    location: store.getState().recording.notebook,
    ...change,
  });
  keepDraft(store, undefined);
  store.setState({ findings, sidebar: 'findings' });
}
