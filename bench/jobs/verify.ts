import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { makeScratch, removeScratch } from '../../core/base/scratch.ts';
import { chunkKey } from '../../core/format/record/format.ts';
import { folderSink } from '../../core/storage/folder/folder-sink.ts';
import { instant } from '../../core/storage/record/clock.ts';
import { RecordWriter } from '../../core/storage/record/writer.ts';
import { type Comparison, inTurns, measure, type Scale, studio } from '../measure.ts';

const CHUNK_BYTES = 4 * 2 ** 20;
const CHUNKS_PER_PART = 12;

export async function verify(scale: Scale): Promise<Comparison> {
  const record = makeScratch();
  const identity = { writer: 'host', leaseId: null, sampleId: null };
  const writer = new RecordWriter(folderSink(record), { ...identity, volumeBytes: Infinity });
  const bytes = randomBytes(CHUNK_BYTES);
  const files: string[] = [];
  for (let seq = 0; seq < (scale * 2 ** 30) / CHUNK_BYTES; seq += 1) {
    writer.append('pcap/dmz', bytes, instant());
    files.push(join(record, chunkKey('host', 'pcap/dmz', seq)));
    if ((seq + 1) % CHUNKS_PER_PART === 0) await writer.checkpoint();
  }
  await writer.seal();
  const costs = await inTurns(
    scale === 1 ? 5 : 3,
    () => measure(studio('evidence', 'verify', record)),
    () => measure(['openssl', 'dgst', '-sha256', ...files]),
  );
  await removeScratch(record);
  return { size: `${scale} GiB`, ...costs };
}
