import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { type Loaded, loadRecording } from '../../core/analysis/replay/load-recording.ts';
import { StudioError } from '../../core/base/errors.ts';
import { unlessMissing } from '../../core/base/files.ts';
import { makeScratch } from '../../core/base/scratch.ts';
import { printable, progress } from '../output/print.ts';

const BATCH_CHARACTERS = 64 * 1024;

/** Reads what Replay would, and warns of whatever Replay would mark. */
export async function readRecording(path: string): Promise<Loaded> {
  const loaded = await loadRecording(path, { scratch: makeScratch() });
  const { notices, verdict } = loaded.recording.contents;
  for (const notice of notices.values()) progress(printable(`warning: ${notice}`));
  if (verdict?.result === 'fails')
    progress('warning: This record fails verification. `range-studio evidence verify` says where.');
  return loaded;
}

export async function readRecord(path: string): Promise<Loaded['recording']> {
  const { recording, cast } = await readRecording(path);
  if (recording.contents.badges) return recording;
  throw cast
    ? wrongVerb(path, 'a terminal recording', 'cast info')
    : wrongVerb(path, 'a packet capture', 'packets');
}

export function wrongVerb(path: string, what: string, verb: string): StudioError {
  return new StudioError(
    'wrong-kind-of-recording',
    `${path} is ${what}.`,
    `Read it with \`range-studio ${verb}\`.`,
  );
}

export async function requireNewFile(path: string): Promise<void> {
  if (await unlessMissing(stat(path)))
    throw new StudioError('file-exists', `${path} exists already.`, 'Name a new file.');
}

/** Waits for a slow reader, so that a long listing is never held in memory. */
export async function printWhenRead(output: string | Buffer): Promise<void> {
  if (!process.stdout.write(output)) await once(process.stdout, 'drain');
}

export async function printLines(lines: AsyncIterable<string> | Iterable<string>): Promise<void> {
  let batch = '';
  for await (const line of lines) {
    batch += `${line}\n`;
    if (batch.length < BATCH_CHARACTERS) continue;
    await printWhenRead(batch);
    batch = '';
  }
  process.stdout.write(batch);
}
