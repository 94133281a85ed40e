import { keptSeals } from '../evidence/binding.ts';
import { type CheckOptions, checkRecord, entriesOf } from '../evidence/check-record.ts';
import { chunkKey } from '../evidence/format.ts';
import { readRange, type Source } from '../evidence/source.ts';
import { asJudged, judge } from '../evidence/verdict.ts';
import { Lanes } from './lanes.ts';
import type { Recording } from './recording.ts';

const MAX_CHUNK_BYTES = 64 * 2 ** 20;

/** Reads only chunks that a manifest names, and checks the record first so as to mark the rest. */
export async function readRecording(source: Source, options?: CheckOptions): Promise<Recording> {
  const check = await checkRecord(source, options);
  const kept = await keptSeals(check.writers.map(({ report }) => report.lease_id));
  const report = judge(source.location, check, kept);
  const lanes = new Lanes();
  let start = Number.POSITIVE_INFINITY;
  let end = Number.NEGATIVE_INFINITY;
  const include = (wall: number): void => {
    if (Number.isFinite(wall)) [start, end] = [Math.min(start, wall), Math.max(end, wall)];
  };
  for (const writer of check.writers) {
    for await (const { entry, verified } of entriesOf(source, asJudged(writer, report))) {
      const { stream, span } = entry;
      include(span.start.wall);
      include(span.end.wall);
      const [kind = '', name = kind] = stream.split('/');
      const add = lanes.readerFor(kind);
      if (!add) continue;
      if (entry.kind === 'gap') {
        lanes.notices.add(`${stream} has a gap (${entry.cause}).`);
        continue;
      }
      const key = chunkKey(writer.files.writer, stream, entry.seq);
      const size = await source.size(key);
      if (size === undefined || size > MAX_CHUNK_BYTES) {
        lanes.notices.add(
          `A chunk of ${stream} is ${size === undefined ? 'missing' : 'over 64 MiB'}, and was left out.`,
        );
      } else
        add({ name, bytes: await readRange(source, key, 0, size), wall: span.end.wall, verified });
    }
  }
  const terminals = lanes.finish();
  for (const { wall } of lanes.packets) include(wall);
  if (start > end) include(0);
  const { badges } = report;
  return {
    start,
    end,
    badges,
    terminals,
    packets: lanes.packets,
    names: Object.fromEntries(lanes.names),
    notices: [...lanes.notices],
  };
}
