import { appendFileSync, cpSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rewriteRun } from '../../../core/analysis/review/testing/rewritten-run.ts';
import { writeSampleRecord } from '../../../core/eval/testing/sample-record.ts';
import { folderSink } from '../../../core/storage/folder/folder-sink.ts';
import { instant } from '../../../core/storage/record/clock.ts';
import { RecordWriter } from '../../../core/storage/record/writer.ts';
import { addFolder, editJson, failsWith, scratch } from './workshop.ts';

const [PART, SEAL, CHUNK] = [
  'manifests/host/part-000000.json',
  'manifests/host/seal.json',
  'chunks/host/console/000001.bin',
];
const OTHER = '0'.repeat(64);

/** Three lines of one console. */
export async function writeTinyRecord(
  folder: string,
  wall = 1_798_190_000,
): Promise<{ host: string }> {
  const writer = new RecordWriter(folderSink(folder), {
    writer: 'host',
    leaseId: 'tiny',
    sampleId: 'tiny',
  });
  for (const [at, line] of ['one\n', 'two\n', 'three\n'].entries())
    writer.append('console', line, instant({ wall: wall + at, monotonic: at }));
  return { host: (await writer.seal()).digest };
}

export async function addRecords(): Promise<void> {
  const tiny = join(scratch, 'tiny');
  const seals = await writeTinyRecord(tiny);
  await addFolder('record/undeclared', tiny, { seals, result: 'undeclared' });
  await addFolder(
    'record/unlisted-file',
    tiny,
    { seals, result: 'unlisted', problem: 'unlisted-file' },
    (at) => writeFileSync(at('notes.txt'), 'stray'),
  );
  const breaks = {
    'seal-missing': (at) => rmSync(at(SEAL)),
    'seal-digest-mismatch': (at) =>
      editJson(at(SEAL), (seal) => Object.assign(seal, { sample_id: 'another' })),
    'writer-unbound': (at) => {
      cpSync(at('manifests/host'), at('manifests/extra'), { recursive: true });
      rmSync(at('manifests/extra/seal.json'));
    },
    'seal-unparseable': (at) => writeFileSync(at(SEAL), '{'),
    'seal-writer-mismatch': (at) =>
      editJson(at(SEAL), (seal) => Object.assign(seal, { writer: 'driver' })),
    'part-sequence': (at) => renameSync(at(PART), at(PART.replace('0.json', '7.json'))),
    'manifest-unparseable': (at) => writeFileSync(at(PART), '{'),
    'record-sequence': (at) => editJson(at(PART), ({ records }) => records.splice(1, 1)),
    chain: (at) => editJson(at(PART), ({ records }) => records[1].span.end.wall++),
    'chunk-missing': (at) => rmSync(at(CHUNK)),
    'chunk-size': (at) => appendFileSync(at(CHUNK), 'more'),
    'chunk-digest': (at) => writeFileSync(at(CHUNK), 'owt\n'),
    'seal-parts': (at) => editJson(at(SEAL), (seal) => seal.parts++),
    'seal-counts': (at) => editJson(at(SEAL), ({ streams }) => streams.console.size++),
    'seal-chain-head': (at) =>
      editJson(at(SEAL), ({ streams }) => Object.assign(streams.console, { chain: OTHER })),
    'withheld-unsigned': (at) => {
      rmSync(at(CHUNK));
      writeFileSync(
        at('withheld.json'),
        JSON.stringify({ version: 1, chunks: [CHUNK], starts: [], files: [] }),
      );
    },
  };
  for (const [kind, change] of Object.entries(breaks))
    await addFolder(`record/${kind}`, tiny, failsWith(kind, { seals }), change);

  const runs = {
    passes: {},
    violated: { escapes: true },
    unobserved: { unobserved: true },
    unsealed: { sealed: false },
  };
  for (const [result, how] of Object.entries(runs)) {
    const folder = join(scratch, result, 'run');
    const own = await rewriteRun(folder, how);
    await addFolder(`record/${result}`, folder, {
      seals: result === 'unsealed' ? undefined : own,
      result,
    });
  }
  await addFolder('record/unanchored', join(scratch, 'passes', 'run'), { result: 'unanchored' });
  const reaped = await writeSampleRecord(join(scratch, 'reaped'), undefined, { crashes: true });
  await addFolder('record/reaped', reaped.location, { seals: reaped.seals, result: 'reaped' });
}
