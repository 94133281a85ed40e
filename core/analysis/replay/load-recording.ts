import { stat } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { StudioError } from '../../base/errors.ts';
import { unlessMissing } from '../../base/files.ts';
import { sha256 } from '../../base/sha256.ts';
import { archiveKind } from '../../storage/archive/kind.ts';
import { isS3 } from '../../storage/s3/address.ts';
import type { ByteFile } from '../byte-file.ts';
import { kindOfFile, notReplayable, openLoose, readBytes } from '../byte-file.ts';
import type { Cast } from '../terminal/cast-reader.ts';
import { readCast } from '../terminal/cast-reader.ts';
import type { Contents } from './contents.ts';
import type { RecordReader } from './record-reader.ts';
import type { SourceOptions } from './record-source.ts';
import { Recording } from './recording.ts';

export interface LoadOptions extends SourceOptions {
  /** It is a copy that goes when the studio ends, and anything beside it would go too. */
  isTemporary?: boolean;
  /** Called now and then while a capture is indexed. What it has so far can be asked for already. */
  onPartial?(recording: Recording, share: number): void;
}

export interface Loaded {
  recording: Recording;
  /** For a record: reads what is added to it later. */
  reader?: RecordReader;
  cast?: Cast;
}

const PARTIAL_EVERY_MS = 400;
/** With its size, this much of a loose file's start tells it from any other. */
const IDENTITY_BYTES = 64 * 1024;

async function findNotebook(
  recording: Recording,
  content: string,
  { isTemporary }: LoadOptions,
): Promise<void> {
  // Only the studio says, and only the studio keeps findings.
  if (isTemporary === undefined) return;
  const { notebookOf } = await import('./findings.ts');
  recording.notebook = await notebookOf(recording.notebook, content, isTemporary);
}

async function addCast(contents: Contents, file: ByteFile, name: string): Promise<Cast> {
  const cast = await readCast(file);
  const lane = contents.lane('terminal', 'terminal', cast.title?.slice(0, 100) || name);
  lane.track = cast.track;
  contents.idleLimit = cast.idleLimit;
  contents.include(cast.timestamp ?? 0);
  contents.include((cast.timestamp ?? 0) + cast.duration);
  for (const { wall, label } of cast.markers)
    contents.add(lane, { kind: 'marker', wall, text: label || 'Marker' });
  for (const notice of cast.notices) contents.notice(notice);
  contents.settle();
  return cast;
}

async function addCapture(
  recording: Recording,
  file: ByteFile,
  name: string,
  { onPartial }: LoadOptions,
): Promise<void> {
  const { contents } = recording;
  const settle = (): void => {
    for (const segment of contents.packets.segments)
      contents.lane(`pcap/${segment}`, 'segment', segment);
    contents.settle();
  };
  const reader = contents.packets.readerOf({ file });
  let reported = Number.NEGATIVE_INFINITY;
  for await (const _ of reader.read()) {
    if (contents.packets.isFull) break;
    // Lets questions about what has been read so far be answered.
    if (onPartial) await setImmediate();
    const isDue = performance.now() - reported >= PARTIAL_EVERY_MS;
    if (!onPartial || !isDue || reader.position === file.size) continue;
    settle();
    onPartial(recording, reader.position / file.size);
    reported = performance.now();
  }
  contents.noteCapture(name, reader);
  settle();
}

/** A record from an archive goes by the archive's path, so that its findings outlast the unpacked copy. */
async function loadRecord(path: string, options: LoadOptions, archive?: string): Promise<Loaded> {
  const { recordSource } = await import('./record-source.ts');
  const { RecordReader } = await import('./record-reader.ts');
  const { source, digester, vault } = await recordSource(path, archive ?? path, options);
  const recording = new Recording({ kind: 'record', location: archive ?? source.location });
  const reader = new RecordReader(source, recording.contents, {
    vault,
    expectSeals: options.anchors?.expectSeals,
    doubtsSeals: !options.anchors?.digestsConfirmed,
  });
  await reader.read({ onProgress: options.onProgress, digester });
  await findNotebook(recording, reader.beginning, options);
  return { recording, reader: archive || vault ? undefined : reader };
}

/** Reads a record's folder, vault or archive, or a loose capture or cast, in the calling thread. */
export async function loadRecording(path: string, options: LoadOptions): Promise<Loaded> {
  const found = isS3(path) ? undefined : await unlessMissing(stat(path));
  if (isS3(path) || found?.isDirectory())
    return loadRecord(isS3(path) ? path : resolve(path), options);
  if (!found)
    throw new StudioError(
      'path-not-found',
      `Nothing is at ${path}.`,
      'Check the path, or open it from where it is now.',
    );
  const kind = await kindOfFile(path);
  if (!kind && found.isFile() && (await archiveKind(path))) {
    const { unpackRecord } = await import('./record-source.ts');
    return loadRecord(await unpackRecord(path, options), options, resolve(path));
  }
  if (!kind) throw notReplayable(path);
  const recording = new Recording({ kind, location: resolve(path) });
  const file = await openLoose(path, options.scratch, (text) => recording.contents.notice(text));
  const start = sha256(await readBytes(file, 0, IDENTITY_BYTES));
  await findNotebook(recording, `${file.size} ${start}`, options);
  if (kind === 'cast')
    return { recording, cast: await addCast(recording.contents, file, basename(path)) };
  await addCapture(recording, file, basename(path), options);
  return { recording };
}
