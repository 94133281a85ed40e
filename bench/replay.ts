/**
 * Replay beside its peers. Build first, then name any of `packets`, `cast` and `huge`.
 * The inputs are made in the temporary folder, and removed.
 */
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, rmSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import headless from '@xterm/headless';
import { builtPath } from '../core/installation.ts';
import { loadRecording } from '../core/replay/load-recording.ts';
import { ask, openRecording } from '../core/replay/open-recording.ts';
import { makeScratch } from '../core/replay/scratch.ts';
import {
  DNS_QUERY,
  httpExchange,
  pcapHeader,
  pcapRecord,
  udp,
} from '../core/replay/testing/traffic.ts';

const scratch = makeScratch();
const since = (started: number): number => (performance.now() - started) / 1000;
const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;

function written(name: string, pieces: Iterable<Buffer>): string {
  const path = join(scratch, name);
  const file = openSync(path, 'w');
  for (const piece of pieces) writeSync(file, piece);
  closeSync(file);
  return path;
}

/** Each visit is a DNS query and an HTTP exchange of eight packets and its body. */
function* visits(count: number, body: string[]): Generator<Buffer> {
  yield pcapHeader();
  for (let visit = 0, packet = 0; visit < count; visit += 1) {
    const src = `10.1.${(visit >> 8) % 4}.${visit % 256}`;
    const port = 1024 + (visit % 60_000);
    const frames = [
      udp({ src, ports: [port, 53], data: DNS_QUERY }),
      ...httpExchange({ src, ports: [port, 80] }, `/item/${visit}`, body),
    ];
    yield Buffer.concat(frames.map((frame) => pcapRecord(frame, 1_700_000_000 + packet++ / 1e4)));
  }
}

/** Wall time and peak resident memory of a whole process, which a child of Python's reports. */
function measured(
  command: string[],
  isResult: RegExp,
): { seconds: number; processor: number; peak: number; results: number } {
  const wrapper =
    'import resource,subprocess,sys; subprocess.run(sys.argv[1:],check=True); u=resource.getrusage(resource.RUSAGE_CHILDREN); print(u.ru_maxrss,u.ru_utime+u.ru_stime)';
  const started = performance.now();
  const output = execFileSync('python3', ['-c', wrapper, ...command], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: 'pipe',
  });
  const seconds = since(started);
  const lines = output.trimEnd().split('\n');
  const [resident = 0, processor = 0] = (lines.pop() ?? '').split(' ').map(Number);
  const peak = resident * (process.platform === 'darwin' ? 1 : 1024);
  return { seconds, processor, peak, results: lines.filter((line) => isResult.test(line)).length };
}

function cost({ seconds, processor, peak }: ReturnType<typeof measured>): string {
  return `${seconds.toFixed(2)} s (${processor.toFixed(2)} s of processor), ${megabytes(peak)}`;
}

function ourConversations(path: string): ReturnType<typeof measured> {
  return measured(
    [process.execPath, builtPath('node', 'cli.cjs'), 'packets', path, '--conversations'],
    /HTTP/,
  );
}

/** From asking for the file, as the view does, to having forty rows of it. */
async function secondsToFirstRows(path: string): Promise<number> {
  const started = performance.now();
  for await (const event of openRecording(path)) {
    if (event.type !== 'result') continue;
    const { rows } = await ask(event.result.id, 'packets', {
      filter: '',
      canaries: false,
      first: 0,
      count: 40,
    });
    if (rows.length === 40) return since(started);
  }
  throw new Error('No rows came.');
}

async function packets(): Promise<void> {
  const path = written('million.pcap', visits(50_000, Array(12).fill('x'.repeat(500))));
  const ours = ourConversations(path);
  const peer = measured(['tshark', '-n', '-r', path, '-q', '-z', 'conv,tcp'], /<->/);
  if (ours.results !== peer.results)
    throw new Error(`${ours.results} conversations, and tshark has ${peer.results}.`);
  console.log(
    `1,000,000 packets, ${megabytes(statSync(path).size)}, ${ours.results} TCP conversations`,
  );
  console.log(`  packets --conversations ${cost(ours)}`);
  console.log(`  tshark -z conv,tcp ${cost(peer)}`);
  console.log(
    `  ${(peer.seconds / ours.seconds).toFixed(1)} times as fast; first rows in ${(await secondsToFirstRows(path)).toFixed(2)} s`,
  );
  rmSync(path);
}

async function huge(): Promise<void> {
  const path = written('huge.pcap', visits(29_000, Array(100).fill('x'.repeat(1448))));
  const ours = ourConversations(path);
  console.log(
    `${megabytes(statSync(path).size)} capture, ${ours.results} TCP conversations: ${cost(ours)}`,
  );
  console.log(`  first rows in ${(await secondsToFirstRows(path)).toFixed(2)} s`);
  rmSync(path);
}

const CAST_EVENTS = 100_000;
const output = (event: number): string =>
  Array.from(
    { length: 11 },
    (_, line) =>
      `\x1b[3${line % 8}m${event}:${line}\x1b[0m compiled src/module-${event % 977}/part-${line}.c with no warnings, and linked it\r\n`,
  ).join('');

function* castLines(): Generator<Buffer> {
  yield Buffer.from('{"version": 2, "width": 120, "height": 36}\n');
  for (let event = 1; event <= CAST_EVENTS; event += 1)
    yield Buffer.from(`${JSON.stringify([event, 'o', output(event)])}\n`);
}

/** The peer is xterm.js fed the same output from the start, with the reading of the file left out. */
async function cast(): Promise<void> {
  const path = written('long.cast', castLines());
  const opening = performance.now();
  const { recording, cast } = await loadRecording(path, { scratch });
  await recording.screen({ lane: 'terminal', wall: CAST_EVENTS });
  console.log(
    `${megabytes(statSync(path).size)} cast: read and indexed in ${since(opening).toFixed(1)} s`,
  );
  const terminal = new headless.Terminal({
    cols: 120,
    rows: 36,
    scrollback: 200,
    allowProposedApi: true,
  });
  const points: { wall: number; straight: number; line?: string }[] = [];
  const playing = performance.now();
  for (let wall = 0, step = 997; wall + step <= CAST_EVENTS; ) {
    const text = cast?.track.events.slice(wall, wall + step).join('') ?? '';
    await new Promise<void>((resolve) => terminal.write(text, resolve));
    wall += step;
    const { active } = terminal.buffer;
    points.push({
      wall,
      straight: since(playing),
      line: active.getLine(active.baseY)?.translateToString(true),
    });
  }
  const seeks: { seconds: number; ratio: number; wall: number }[] = [];
  for (const { wall, straight, line } of points.reverse()) {
    const started = performance.now();
    const { text } = await recording.screen({ lane: 'terminal', wall });
    seeks.push({ wall, seconds: since(started), ratio: straight / since(started) });
    if (text.split('\n')[0] !== line) throw new Error(`The screens differ at ${wall} s.`);
  }
  const median = (values: number[]): number =>
    values.toSorted((left, right) => left - right)[values.length >> 1] ?? 0;
  const [times, ratios] = [
    seeks.map(({ seconds }) => seconds * 1000),
    seeks.map(({ ratio }) => ratio),
  ];
  console.log(`  playing straight through ${points[0]?.straight.toFixed(1)} s`);
  console.log(
    `  ${seeks.length} seeks: median ${median(times).toFixed(0)} ms, slowest ${Math.max(...times).toFixed(0)} ms`,
  );
  console.log(
    `  times as fast: median ${median(ratios).toFixed(0)}, least ${Math.min(...ratios).toFixed(0)}`,
  );
  for (const { wall, seconds, ratio } of seeks.filter(({ ratio }) => ratio < 20)) {
    console.log(
      `  under 20 at ${Math.round((100 * wall) / CAST_EVENTS)}%: ${ratio.toFixed(0)} (${(seconds * 1000).toFixed(0)} ms)`,
    );
  }
}

const wanted = process.argv.slice(2);
for (const [name, run] of Object.entries({ packets, cast, huge })) {
  if (wanted.length === 0 || wanted.includes(name)) await run();
}
