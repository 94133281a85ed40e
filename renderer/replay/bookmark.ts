import type { Finding } from '../../core/replay/findings-format.ts';
import { api } from '../api/client.ts';
import { ask } from './ask.ts';
import { panesOf, type ReplayStore } from './replay-state.ts';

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

/** Drafts a finding on the chosen packet, or else on what the terminal shows. */
export async function bookmark(store: ReplayStore): Promise<void> {
  store.setState({ playing: false });
  const { wall = store.getState().wall, title = '', quote, citation } = await subject(store);
  const id = crypto.getRandomValues(new Uint32Array(2)).join('-');
  store.setState({ draft: { id, wall, title: title.slice(0, 300), note: '', quote, citation } });
}

export async function changeFindings(
  store: ReplayStore,
  change: { put?: Finding; remove?: string },
): Promise<void> {
  const findings = await api.replay.changeFindings({
    location: store.getState().recording.location,
    ...change,
  });
  store.setState({ findings, draft: undefined, sidebar: 'findings' });
}
