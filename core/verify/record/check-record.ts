import { FlowTable } from '../../analysis/containment/flows.ts';
import { StudioError } from '../../base/errors.ts';
import { type Entry, sealKey } from '../../format/record/format.ts';
import { findWriters, readPart } from '../../format/record/manifest.ts';
import type { Source } from '../../format/source.ts';
import type { Badges, VerifyProgress } from '../report.ts';
import { type CheckContext, checkWriter, type WriterCheck } from './check-writer.ts';
import { type Contents, READ_STREAMS, readContents, withoutOwnCasts } from './contents.ts';
import { type Digester, inlineDigester } from './digester.ts';
import { type RunOutcome, readOutcome } from './run-outcome.ts';
import { VerifiedStreams } from './verified-streams.ts';

export interface CheckOptions {
  /** Reads no chunk. */
  shallow?: boolean;
  digester?: Digester;
  onProgress?(progress: VerifyProgress): void;
}

/** What a record shows by itself, before anything from outside is held against it. */
export interface RecordCheck extends Contents {
  shallow: boolean;
  writers: WriterCheck[];
  coverageBadge: Badges['coverage'];
  outcome: RunOutcome;
  chunkKeys: string[];
  /** Chunk files that no entry named before its writer's first break. */
  unnamedChunks: Set<string>;
  /** Files that are neither chunks, manifests nor casts that the record describes. */
  strayKeys: string[];
}

function coverageBadgeOf(writers: WriterCheck[], { coverage }: Contents): Badges['coverage'] {
  const own = writers.map(({ report }) => report);
  if (own.some(({ gaps }) => gaps.length > 0)) return 'partial';
  if (!coverage.declared) return 'unknown';
  const isWhole = own.every((one) => !one.first_break && one.seal_status === 'complete');
  const isCovered = coverage.sources.every(({ uncovered }) => uncovered.length === 0);
  return isWhole && isCovered ? 'full' : 'partial';
}

export async function checkRecord(
  source: Source,
  options: CheckOptions = {},
): Promise<RecordCheck> {
  const { shallow = false, digester = inlineDigester(source), onProgress } = options;
  const keys = await source.list();
  const found = findWriters(keys);
  const chunkKeys = keys.filter((key) => key.startsWith('chunks/'));
  const manifests = new Set(found.flatMap((files) => [...files.partKeys, sealKey(files.writer)]));
  const otherKeys = keys.filter((key) => !key.startsWith('chunks/') && !manifests.has(key));
  const progress = { files: 0, totalFiles: chunkKeys.length, bytes: 0 };
  const streams = new VerifiedStreams(source);
  const context: CheckContext = {
    source,
    digester: shallow ? undefined : digester,
    unnamedChunks: new Set(chunkKeys),
    onChunk(size) {
      progress.files += 1;
      progress.bytes += size;
      onProgress?.(progress);
    },
    onGood(writer, entry) {
      if (!shallow && READ_STREAMS.test(entry.stream)) streams.add(writer, entry);
    },
  };
  const writers: WriterCheck[] = [];
  for (const files of found) writers.push(await checkWriter(files, context));
  if (writers.every(({ goodEntries, report }) => goodEntries === 0 && !report.first_break)) {
    throw new StudioError(
      'empty-record',
      `The record at ${source.location} has no entries, so there is nothing to verify.`,
      'If its run has only just started, try again. Otherwise ask for the whole folder, with "manifests" in it.',
    );
  }
  const flows = new FlowTable();
  const contents = await readContents(streams, flows.add);
  const coverageBadge = coverageBadgeOf(writers, contents);
  return {
    shallow,
    writers,
    chunkKeys,
    unnamedChunks: context.unnamedChunks,
    ...contents,
    coverageBadge,
    outcome: await readOutcome(streams, flows, contents, coverageBadge),
    // A shallow check reads no chunk, and so not the digests that vouch for our own cast files.
    strayKeys:
      shallow && keys.some((key) => key.startsWith('chunks/driver/casts/'))
        ? otherKeys.filter((key) => !/^terminal-[^/]+\.cast$/.test(key))
        : await withoutOwnCasts(otherKeys, streams, source, digester),
  };
}

export interface CheckedEntry {
  entry: Entry;
  /** Its place among the writer's entries, in stored order. */
  index: number;
  /** False from the writer's first break on. */
  verified: boolean;
}

/** Every entry that can still be read, past a break too. */
export async function* entriesOf(source: Source, check: WriterCheck): AsyncGenerator<CheckedEntry> {
  let index = 0;
  for (const key of check.files.partKeys) {
    for (const entry of (await readPart(source, key)).value?.records ?? []) {
      yield { entry, index, verified: index < check.goodEntries };
      index += 1;
    }
  }
}
