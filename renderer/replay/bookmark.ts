import type { Finding } from '../../core/format/findings.ts';
import { api } from '../api/client.ts';
import { toast } from '../ui/index.ts';
import { readKept, writeKept } from '../window/kept.ts';
import { ask } from './ask.ts';
import { panesOf, type ReplayState, type ReplayStore } from './replay-state.ts';

const QUOTED_LINES = 20;

async function subject(store: ReplayStore): Promise<Partial<Finding>> {
  const state = store.getState();
  const { packet, command, wall } = state;
  if (packet !== undefined) {
    const { row } = await ask(store, 'packet', { packet });
    const quote = `Packet ${row.number}: ${row.src} → ${row.dst} ${row.protocol} ${row.info}`;
    return { wall: row.wall, title: `${row.protocol} ${row.info}`, quote, citation: row.citation };
  }
  const picked = command && wall >= command.from && wall <= command.to ? command : undefined;
  const lane = picked?.lane ?? panesOf(state)[0];
  if (lane === undefined) return {};
  const { text, citation } = await ask(store, 'screen', { lane, wall });
  return { title: picked?.text, quote: text.split('\n').slice(-QUOTED_LINES).join('\n'), citation };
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

/** Drafts a finding on the chosen packet, or else on what the terminal shows. */
export async function bookmark(store: ReplayStore): Promise<void> {
  store.setState({ playing: false });
  const { wall = store.getState().wall, title = '', quote, citation } = await subject(store);
  const id = crypto.getRandomValues(new Uint32Array(2)).join('-');
  editFinding(store, { id, wall, title: title.slice(0, 300), note: '', quote, citation });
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
