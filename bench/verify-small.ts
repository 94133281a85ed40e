/**
 * Times `evidence verify` on a record of 100,000 small chunks, beside another verifier's verb of
 * that name. Build first, then: node bench/verify-small.ts PATH/TO/inspect-ranges
 */
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { instant } from '../core/evidence/clock.ts';
import type { Sink } from '../core/evidence/sink.ts';
import { RecordWriter } from '../core/evidence/writer.ts';
import { builtPath } from '../core/installation.ts';

const RECORDS = 100_000;
const RECORDS_PER_PART = 200;
const [peer = 'inspect-ranges'] = process.argv.slice(2);
const location = mkdtempSync(join(tmpdir(), 'bench-verify-small-'));

// The real sink syncs each file, which would take minutes here.
const sink: Sink = {
  location,
  async put(key, bytes) {
    mkdirSync(dirname(join(location, key)), { recursive: true });
    writeFileSync(join(location, key), bytes);
    return 'stored';
  },
};

function perSecond(program: string, ...args: string[]): number {
  const started = performance.now();
  execFileSync(program, [...args, 'evidence', 'verify', location]);
  return Math.round((RECORDS * 1000) / (performance.now() - started));
}

try {
  const writer = new RecordWriter(sink, { writer: 'host', leaseId: null, sampleId: null });
  for (let seq = 1; seq <= RECORDS; seq += 1) {
    writer.append(`console/guest-${seq % 10}`, Buffer.alloc(200, `line ${seq}\n`), instant());
    if (seq % RECORDS_PER_PART === 0) await writer.checkpoint();
  }
  await writer.seal();
  const { records, gaps } = writer.totals;
  if (records !== RECORDS || gaps > 0) throw new Error(`Wrote ${records} records, ${gaps} gaps.`);
  const ours = (): number => perSecond(process.execPath, builtPath('node', 'cli.cjs'));
  const [before, theirs, after] = [ours(), perSecond(peer), ours()];
  const ratio = (before + after) / 2 / theirs;
  console.log(
    `records a second: ours ${before} and ${after}, peer ${theirs}; ${ratio.toFixed(1)} times`,
  );
} finally {
  rmSync(location, { recursive: true });
}
