import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makeScratch, removeScratch } from '../../core/base/scratch.ts';
import type { Sink } from '../../core/format/sink.ts';
import { instant } from '../../core/storage/record/clock.ts';
import { RecordWriter } from '../../core/storage/record/writer.ts';
import { type Comparison, inTurns, measure, type Scale, settleDisk, studio } from '../measure.ts';
import { referenceVerifier } from '../peers.ts';

const RECORDS_PER_PART = 200;

/** The real sink syncs each file, which would take minutes here. */
function hastySink(location: string): Sink {
  const folders = new Set<string>();
  return {
    location,
    async put(key, bytes) {
      const path = join(location, key);
      if (!folders.has(dirname(path))) mkdirSync(dirname(path), { recursive: true });
      folders.add(dirname(path));
      writeFileSync(path, bytes);
      return 'stored';
    },
  };
}

export async function verifySmall(scale: Scale): Promise<Comparison> {
  const count = 100_000 * scale;
  const record = makeScratch();
  const identity = { writer: 'host', leaseId: null, sampleId: null };
  const writer = new RecordWriter(hastySink(record), identity);
  for (let seq = 1; seq <= count; seq += 1) {
    writer.append(`console/guest-${seq % 10}`, Buffer.alloc(200, `line ${seq}\n`), instant());
    if (seq % RECORDS_PER_PART === 0) await writer.checkpoint();
  }
  await writer.seal();
  const { records, gaps } = writer.totals;
  if (records !== count || gaps > 0) throw new Error(`Wrote ${records} records, ${gaps} gaps.`);
  const peer = referenceVerifier();
  settleDisk();
  const costs = await inTurns(
    3,
    () => measure(studio('evidence', 'verify', record)),
    peer ? () => measure([peer, 'evidence', 'verify', record]) : undefined,
    1,
  );
  await removeScratch(record);
  return { size: `${count.toLocaleString('en')} records`, ...costs };
}
