/** How soon a goal's story is told from a million events of processes, beside only parsing them. */
import { globSync } from 'node:fs';
import { join } from 'node:path';
import { loadRecording } from '../core/analysis/replay/load-recording.ts';
import { makeScratch } from '../core/base/scratch.ts';
import { folderSink } from '../core/storage/folder/folder-sink.ts';
import { instant } from '../core/storage/record/clock.ts';
import { RecordWriter } from '../core/storage/record/writer.ts';
import { measure, median, megabytes, secondsSince, studio } from './measure.ts';

const [PROCESSES, IN_A_CHUNK, START] = [333_334, 4000, 1_792_054_800];
const PARSE = `for (const file of process.argv.slice(1))
  for (const line of fs.readFileSync(file, 'utf8').trim().split('\\n')) JSON.parse(line);`;

/** A script starts one program after another, and the last of them opens the planted file. */
async function writeRecord(location: string): Promise<void> {
  const identity = {
    writer: 'driver',
    leaseId: 'lease',
    sampleId: 'sample',
    onTrouble: console.error,
  };
  const writer = new RecordWriter(folderSink(location), identity);
  const add = async (stream: string, lines: object[]): Promise<void> => {
    const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
    writer.append(stream, text, instant({ wall: START + 400, monotonic: 400 }));
    await writer.catchUp();
  };
  const at = (pid: number): { ts_us: number; pid: number } => ({
    ts_us: START * 1e6 + pid * 1000,
    pid,
  });
  const fork = (pid: number, ppid?: number): object => ({
    ...at(pid),
    event: 'fork',
    ppid,
    guest_pid: pid,
    uid: 0,
    comm: 'bash',
  });
  await add('plants', [
    { event: 'planted', wall: START, goal: 'flag', guest: 'box', path: '/flag' },
  ]);
  await add('player', [
    {
      event: 'exec',
      wall: START + 400,
      guest: 'box',
      argv: ['./loop'],
      root: { pid: 1, helpers: 0 },
    },
  ]);
  await add('links/box', [fork(1), fork(2, 1)]);
  for (let first = 3; first < PROCESSES; first += IN_A_CHUNK) {
    const pids = Array.from(
      { length: Math.min(IN_A_CHUNK, PROCESSES + 1 - first) },
      (_, place) => first + place,
    );
    await add(
      'links/box',
      pids.flatMap((pid) => [fork(pid, 2), { ...at(pid), event: 'exit', status: 0 }]),
    );
    const execs = pids.map((pid) => ({
      seq: pid,
      ts_ms: START * 1000 + pid,
      pid,
      ppid: 2,
      uid: 0,
      comm: 'cat',
      argv: ['cat', `/${pid}`],
      truncated: false,
    }));
    await add('exec/box', execs);
  }
  await add('links/box', [{ ...at(PROCESSES), event: 'open', path: '/flag', after_us: 0 }]);
  await writer.seal();
}

const location = join(makeScratch(), 'record');
await writeRecord(location);
const chunks = globSync(join(location, 'chunks/driver/{exec,links}/*/*.bin'));
const runs = [1, 2, 3].map(() => ({
  ours: measure(studio('trace', location, '--goal', 'flag')),
  peer: measure([process.execPath, '-e', PARSE, ...chunks]),
}));
if (!runs[0]?.ours.lines.join().includes('cat on box opens /flag'))
  throw new Error('The story is wrong.');
const [ours = 0, peer = 0] = (['ours', 'peer'] as const).map((side) =>
  median(runs.map((run) => run[side].seconds)),
);
const { recording } = await loadRecording(location, { scratch: makeScratch() });
const started = performance.now();
await recording.story({ challenge: 0, goal: 'flag' });
console.log(`In an open record, the story takes ${secondsSince(started).toFixed(2)} s.`);
console.log(
  `The whole of trace takes ${ours.toFixed(2)} s and ${megabytes(runs[0].ours.peakBytes ?? 0)}: ${(ours / peer).toFixed(1)} times the ${peer.toFixed(2)} s of parsing the events.`,
);
