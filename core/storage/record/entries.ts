/** Goes through a checked record's entries, for those who show or search it. */
import { requireRoomToParse } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import { chunkKey, type Entry } from '../../format/record/format.ts';
import { readPart } from '../../format/record/manifest.ts';
import type { Source } from '../../format/source.ts';
import { VerifiedStreams } from '../../verify/record/verified-streams.ts';
import type { WriterCheck } from '../../verify/record/writer.ts';

interface CheckedEntry {
  entry: Entry;
  /** Its place among the writer's entries, in stored order. */
  index: number;
  /** False from the writer's first break on. */
  verified: boolean;
}

/** Every entry that can still be read, past a break too. What was withheld comes as gaps. */
export async function* entriesOf(source: Source, check: WriterCheck): AsyncGenerator<CheckedEntry> {
  const { files, withheld, goodEntries } = check;
  let index = 0;
  const next = (entry: Entry): CheckedEntry => ({ entry, index, verified: index++ < goodEntries });
  yield* withheld.starts.map(next);
  for (const key of files.partKeys) {
    for (const entry of (await readPart(source, key, requireRoomToParse)).value?.records ?? []) {
      const gap =
        withheld.chunks.size > 0 &&
        withheld.chunks.get(chunkKey(files.writer, entry.stream, entry.seq));
      yield next(gap || entry);
    }
  }
}

/** Every stream, up to its writer's first break. */
export async function streamsOf(source: Source, writers: WriterCheck[]): Promise<VerifiedStreams> {
  const streams = new VerifiedStreams({ source, hash: { of: sha256 }, requireRoomToParse });
  for (const check of writers) {
    for await (const { entry, verified } of entriesOf(source, check))
      if (verified) streams.add(check.files.writer, entry, true);
  }
  return streams;
}
