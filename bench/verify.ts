/** Times `evidence verify` on a 1 GiB record, beside `openssl dgst` on the same files. Build first. */
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { instant } from '../core/evidence/clock.ts';
import { folderSink } from '../core/evidence/folder-sink.ts';
import { chunkKey } from '../core/evidence/format.ts';
import { RecordWriter } from '../core/evidence/writer.ts';
import { builtPath } from '../core/installation.ts';

const CHUNKS = 256;
const CHUNKS_PER_PART = 12;
const ROUNDS = 5;

function seconds(program: string, args: string[]): number {
  const started = performance.now();
  execFileSync(program, args);
  return (performance.now() - started) / 1000;
}

const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

const record = mkdtempSync(join(tmpdir(), 'bench-verify-'));
try {
  const writer = new RecordWriter(folderSink(record), {
    writer: 'host',
    leaseId: null,
    sampleId: null,
  });
  const bytes = randomBytes(2 ** 30 / CHUNKS);
  const files: string[] = [];
  for (let seq = 0; seq < CHUNKS; seq += 1) {
    writer.append('pcap/dmz', bytes, instant());
    files.push(join(record, chunkKey('host', 'pcap/dmz', seq)));
    if ((seq + 1) % CHUNKS_PER_PART === 0) await writer.checkpoint();
  }
  await writer.seal();
  const rounds = Array.from({ length: ROUNDS }, () => ({
    ours: seconds(process.execPath, [builtPath('node', 'cli.cjs'), 'evidence', 'verify', record]),
    peer: seconds('openssl', ['dgst', '-sha256', ...files]),
  }));
  const ours = median(rounds.map((round) => round.ours));
  const peer = median(rounds.map((round) => round.peer));
  console.log(
    `evidence verify ${ours.toFixed(2)} s, openssl dgst ${peer.toFixed(2)} s, ratio ${(ours / peer).toFixed(2)}`,
  );
  const report =
    'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
  const verify = ['--import', report, builtPath('node', 'cli.cjs'), 'evidence', 'verify', record];
  const kibibytes = execFileSync(process.execPath, verify).toString().trim().split('\n').at(-1);
  console.log(`peak memory ${Math.round((Number(kibibytes) * 1024) / 1e6)} MB`);
} finally {
  rmSync(record, { recursive: true });
}
