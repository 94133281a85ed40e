import type { Export } from '../../core/analysis/replay/queries.ts';
import { api } from '../api/client.ts';
import { download } from '../ui/download.ts';
import { baseName, toastFailure } from '../ui/index.ts';
import { type ReplayStore, selectionOf } from './replay-state.ts';

const EXTENSIONS = {
  pcapng: 'pcapng',
  cast: 'cast',
  text: 'txt',
  report: 'findings.html',
  timeline: 'timeline.jsonl',
};

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at += 1) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

export async function save(store: ReplayStore, request: Export): Promise<void> {
  const { id, location } = store.getState().recording;
  const pieces: Blob[] = [];
  for await (const piece of await api.replay.export({ id, request }))
    pieces.push(new Blob([fromBase64(piece)]));
  const part =
    'lane' in request
      ? `-${baseName(request.lane)}`
      : request.format === 'pcapng'
        ? '-selection'
        : '';
  const name = `${baseName(location)}${part}.${EXTENSIONS[request.format]}`;
  download(new Blob(pieces, { type: 'application/octet-stream' }), name);
}

export function exportPackets(store: ReplayStore): void {
  save(store, { format: 'pcapng', ...selectionOf(store.getState()) }).catch(toastFailure);
}

export function exportTerminal(store: ReplayStore, lane: string, format: 'cast' | 'text'): void {
  const { within, recording } = store.getState();
  save(store, { format, lane, from: recording.start, to: recording.end, ...within }).catch(
    toastFailure,
  );
}

export function exportTimeline(store: ReplayStore): void {
  save(store, { format: 'timeline' }).catch(toastFailure);
}

export function openInWireshark(store: ReplayStore): void {
  api.replay
    .openInWireshark({
      id: store.getState().recording.id,
      selection: selectionOf(store.getState()),
    })
    .catch(toastFailure);
}
