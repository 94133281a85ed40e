/** The verifier page in Chromium beside the command line, on 5 GB. `--usual` takes a tenth of that. Linux only. */
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from '@playwright/test';
import which from 'which';
import { builtPath } from '../core/base/installation.ts';
import { makeScratch, removeScratch } from '../core/base/scratch.ts';
import { folderSink } from '../core/storage/folder/folder-sink.ts';
import { instant } from '../core/storage/record/clock.ts';
import { RecordWriter } from '../core/storage/record/writer.ts';
import { measure, megabytes, secondsSince, settleDisk, studio } from './measure.ts';

const CHUNK_BYTES = 4 * 2 ** 20;
const CHUNKS = process.argv.includes('usual') ? 120 : 1200;

async function writeRecord(record: string): Promise<void> {
  const identity = { writer: 'host', leaseId: null, sampleId: null, volumeBytes: Infinity };
  const writer = new RecordWriter(folderSink(record), identity);
  // Half of it packs well, as a capture might.
  const bytes = Buffer.concat([randomBytes(CHUNK_BYTES / 2)], CHUNK_BYTES);
  for (let seq = 1; seq <= CHUNKS; seq += 1) {
    writer.append('pcap/dmz', bytes, instant());
    if (seq % 12 === 0) await writer.checkpoint();
  }
  await writer.seal();
}

/** Of all the browser's processes, with what they share counted once, and without mapped files. */
function memoryOf(ids: number[]): number {
  const rollups = ids.map((id) => readFileSync(`/proc/${id}/smaps_rollup`, 'utf8')).join('');
  const sizes = [...rollups.matchAll(/^Pss_(?:Anon|Shmem):\s*(\d+)/gm)];
  return sizes.reduce((sum, [, kilobytes]) => sum + Number(kilobytes) * 1024, 0);
}

async function inPage(
  path: string,
  input: string,
): Promise<{ seconds: number; peakBytes: number; idleBytes: number }> {
  // A context with no profile keeps its storage in memory, as a private window does.
  const options = {
    executablePath: await which('chromium'),
    offline: true,
    args: ['--disable-background-networking'],
  };
  const context = await chromium.launchPersistentContext(makeScratch(), options);
  try {
    const page = await context.newPage();
    await page.goto(pathToFileURL(builtPath('verifier.html')).href);
    const session = await context.browser()?.newBrowserCDPSession();
    const ids =
      (await session?.send('SystemInfo.getProcessInfo'))?.processInfo.map(({ id }) => id) ?? [];
    const memory = (): number => memoryOf(ids.filter((id) => existsSync(`/proc/${id}`)));
    const idleBytes = memory();
    let peakBytes = 0;
    const sampling = setInterval(() => {
      peakBytes = Math.max(peakBytes, memory());
    }, 250);
    const started = performance.now();
    await page.setInputFiles(input, path, { timeout: 0 });
    await page
      .getByText('This record is internally consistent')
      .first()
      .waitFor({ timeout: 1_800_000 })
      .finally(() => clearInterval(sampling));
    return { seconds: secondsSince(started), peakBytes, idleBytes };
  } finally {
    await context.close();
  }
}

const folder = makeScratch();
const [record, archive] = [join(folder, 'record'), join(folder, 'record.tar.gz')];
await writeRecord(record);
console.log('| Evidence | Page | Command line | Ratio | Browser memory |\n|---|---|---|---|---|');
for (const [name, path, input] of [
  ['a folder', record, '#folder'],
  ['a tar.gz', archive, '#files'],
] as const) {
  if (path === archive) execFileSync('tar', ['-cI', 'gzip -1', '-f', path, '-C', folder, 'record']);
  settleDisk();
  const [peer, page] = [measure(studio('evidence', 'verify', path)), await inPage(path, input)];
  const times = [page, peer].map(({ seconds }) => `${seconds.toFixed(1)} s`);
  const cells = [
    `${megabytes(CHUNKS * CHUNK_BYTES)} in ${name}`,
    ...times,
    (page.seconds / peer.seconds).toFixed(1),
    `${megabytes(page.peakBytes)}, from ${megabytes(page.idleBytes)} when idle`,
  ];
  console.log(`| ${cells.join(' | ')} |`);
}
await removeScratch(folder);
