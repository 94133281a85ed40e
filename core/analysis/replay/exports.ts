import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { makeScratch, removeScratch } from '../../base/scratch.ts';
import { ask } from './open-recording.ts';
import type { Export, Selection } from './queries.ts';

const PIECE_BYTES = 2 ** 20;
/** Where its installers put it, off the PATH. */
const WIRESHARK_PATHS = [
  '/Applications/Wireshark.app/Contents/MacOS/Wireshark',
  'C:\\Program Files\\Wireshark\\Wireshark.exe',
];

/** The file's content, in pieces that are each base64. */
export async function* exportPieces(id: string, request: Export): AsyncGenerator<string, void> {
  const scratch = makeScratch();
  try {
    const path = join(scratch, 'export');
    await ask(id, 'save', { request, path });
    for await (const piece of createReadStream(path, { highWaterMark: PIECE_BYTES }))
      yield piece.toString('base64');
  } finally {
    await removeScratch(scratch);
  }
}

/** The copy that Wireshark reads is kept until this process ends: a launcher may return at once. */
export async function openInWireshark(id: string, selection: Selection): Promise<void> {
  const scratch = makeScratch();
  const path = join(scratch, 'selection.pcapng');
  await ask(id, 'save', { request: { format: 'pcapng', ...selection }, path });
  const child = spawn(WIRESHARK_PATHS.find(existsSync) ?? 'wireshark', ['-r', path], {
    detached: true,
    stdio: 'ignore',
  });
  child.unref();
  await once(child, 'spawn').catch(async (cause: unknown) => {
    await removeScratch(scratch);
    const hint =
      'Install Wireshark so that `wireshark` is on the PATH, or export the packets as pcapng.';
    throw new StudioError('wireshark-missing', 'Wireshark could not be started.', hint, { cause });
  });
}
