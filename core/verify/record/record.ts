/** Checks a record's writers, and accounts for every file in its folder. */
import { StudioError } from '../../base/errors.ts';
import { sealKey } from '../../format/record/format.ts';
import { findWriters } from '../../format/record/manifest.ts';
import type { WithheldList } from '../../format/record/withheld.ts';
import type { Evidence } from '../inputs.ts';
import type { Observed, Problem, RunOutcome, Withheld } from '../report.ts';
import { VerifiedStreams } from './verified-streams.ts';
import { SCORE_EVENTS } from './withheld.ts';
import { type WriterCheck, WriterChecker } from './writer.ts';

/** The streams that coverage and the analysis look into. */
const READ_STREAMS =
  /^(?:coverage|heartbeat|casts|challenge|pcap|(?:exec|telemetry)(?:-meta)?)(?:\/|$)/;

/** What a record shows by itself, before anything from outside is held against it. */
export interface RecordCheck {
  shallow: boolean;
  writers: WriterCheck[];
  observed: Observed;
  outcome: RunOutcome;
  chunkKeys: string[];
  /** Chunk files that no entry named before its writer's first break. */
  unnamedChunks: Set<string>;
  /** Files that no hash in the record covers. */
  unlisted: string[];
  withheld: Withheld[];
  /** What is wrong with that. */
  withholdingProblems: Problem[];
}

const isChunk = (key: string): boolean => key.startsWith('chunks/');
export const writerOfChunk = (key: string): string => key.split('/')[1] ?? '';

/** Unless `hashesInTurn`, the chunks of READ_STREAMS are left for `streams` to hash. */
export async function checkWriters(
  record: Evidence,
  hashesInTurn: boolean,
  list: WithheldList | undefined,
): Promise<Pick<RecordCheck, 'writers' | 'unnamedChunks'> & { streams: VerifiedStreams }> {
  const unnamedChunks = new Set(record.keys.filter(isChunk));
  const progress = { files: 0, totalFiles: unnamedChunks.size, bytes: 0 };
  const onHashed = (size: number): void => {
    progress.files += 1;
    progress.bytes += size;
    record.onProgress?.(progress);
  };
  const streams = new VerifiedStreams(record, onHashed);
  const writers: WriterCheck[] = [];
  const withheld = list && { chunks: new Set(list.chunks), starts: list.starts };
  const isRead = (stream: string): boolean =>
    READ_STREAMS.test(stream) || (list !== undefined && SCORE_EVENTS.has(stream));
  for (const files of findWriters(record.keys)) {
    const checker = new WriterChecker(files, record, {
      unnamedChunks,
      onHashed,
      withheld,
      hashesNow: (stream) => !record.shallow && (hashesInTurn || !isRead(stream)),
      onGood(entry) {
        if (!record.shallow && isRead(entry.stream)) streams.add(files.writer, entry, hashesInTurn);
      },
    });
    writers.push(await checker.run());
  }
  if (writers.some(({ goodEntries, report }) => goodEntries > 0 || report.first_break))
    return { writers, streams, unnamedChunks };
  throw new StudioError(
    'empty-record',
    `The record at ${record.source.location} has no entries, so there is nothing to verify.`,
    'If its run has only just started, try again. Otherwise ask for the whole folder, with "manifests" in it.',
  );
}

export async function findUnlisted(
  { source, keys, digester, shallow }: Evidence,
  writers: WriterCheck[],
  streams: VerifiedStreams,
  unnamedChunks: Set<string>,
): Promise<Pick<RecordCheck, 'chunkKeys' | 'unnamedChunks' | 'unlisted'>> {
  const others = new Set(keys.filter((key) => !isChunk(key)));
  for (const { files } of writers)
    for (const key of [...files.partKeys, sealKey(files.writer)]) others.delete(key);
  // A cast beside the record is its own if it is still as the record describes it.
  for (const { file, sha256 } of await streams.lines('driver', 'casts')) {
    if (typeof file !== 'string' || typeof sha256 !== 'string' || !others.has(file)) continue;
    if ((await digester.digest(file, (await source.size(file)) ?? 0)) === sha256)
      others.delete(file);
  }
  // A shallow check reads no chunk, and so not those descriptions.
  if (shallow && keys.some((key) => key.startsWith('chunks/driver/casts/')))
    for (const key of others) if (/^terminal-[^/]+\.cast$/.test(key)) others.delete(key);
  // Past a break we cannot tell a stray chunk from one that was not reached.
  const broken = new Set(
    writers.flatMap(({ report }) => (report.first_break ? report.writer : [])),
  );
  const strays = [...unnamedChunks].filter((key) => !broken.has(writerOfChunk(key)));
  return {
    chunkKeys: keys.filter(isChunk),
    unnamedChunks,
    unlisted: [...strays, ...others].sort(),
  };
}
