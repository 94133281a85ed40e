import { rmSync, statSync } from 'node:fs';
import headless from '@xterm/headless';
import { loadRecording } from '../../core/replay/load-recording.ts';
import { makeScratch } from '../../core/scratch.ts';
import { type Comparison, median, megabytes, type Scale, secondsSince } from '../measure.ts';
import { scratchFile } from '../scratch-file.ts';

const SIZE = { cols: 120, rows: 36 };
const SEEKS = 100;

const output = (event: number): string =>
  Array.from(
    { length: 11 },
    (_, line) =>
      `\x1b[3${line % 8}m${event}:${line}\x1b[0m compiled src/module-${event % 977}/part-${line}.c with no warnings, and linked it\r\n`,
  ).join('');

function* castLines(events: number): Generator<Buffer> {
  yield Buffer.from(`{"version": 2, "width": ${SIZE.cols}, "height": ${SIZE.rows}}\n`);
  for (let event = 1; event <= events; event += 1)
    yield Buffer.from(`${JSON.stringify([event, 'o', output(event)])}\n`);
}

/** xterm.js is fed the output from the start, and only the time that it takes is counted. */
async function playThrough(
  events: number,
): Promise<{ wall: number; seconds: number; line?: string }[]> {
  const terminal = new headless.Terminal({ ...SIZE, scrollback: 200, allowProposedApi: true });
  // Not a round number, so that the points do not fall on the player's checkpoints.
  const step = events / SEEKS - 3;
  const points = [];
  for (let wall = step, seconds = 0; wall <= events; wall += step) {
    const text = Array.from({ length: step }, (_, index) => output(wall - step + index + 1)).join(
      '',
    );
    const started = performance.now();
    await new Promise<void>((resolve) => terminal.write(text, resolve));
    seconds += secondsSince(started);
    const { active } = terminal.buffer;
    points.push({ wall, seconds, line: active.getLine(active.baseY)?.translateToString(true) });
  }
  return points;
}

/** A cast of ten times the size is past what Replay reads, so the larger size is five times. */
export async function seek(scale: Scale): Promise<Comparison> {
  const events = scale === 1 ? 100_000 : 500_000;
  const path = scratchFile('long.cast', castLines(events));
  const opening = performance.now();
  const { recording } = await loadRecording(path, { scratch: makeScratch() });
  await recording.screen({ lane: 'terminal', wall: events });
  const indexing = secondsSince(opening);
  const seeks: { ours: number; peer: number }[] = [];
  for (const { wall, seconds, line } of (await playThrough(events)).reverse()) {
    const started = performance.now();
    const { text } = await recording.screen({ lane: 'terminal', wall });
    seeks.push({ ours: secondsSince(started), peer: seconds });
    if (text.split('\n')[0] !== line) throw new Error(`The screens differ at ${wall} s.`);
  }
  const size = megabytes(statSync(path).size);
  rmSync(path);
  const ratios = seeks.map(({ ours, peer }) => peer / ours);
  const peakBytes = process.resourceUsage().maxRSS * 1024;
  return {
    size,
    ours: { seconds: median(seeks.map(({ ours }) => ours)), peakBytes },
    peer: { seconds: median(seeks.map(({ peer }) => peer)) },
    notes: [
      `read and indexed once in ${indexing.toFixed(1)} s`,
      `${ratios.filter((ratio) => ratio < 20).length} of ${SEEKS} seeks under 20 times; the least ${Math.min(...ratios).toFixed(0)}`,
    ],
  };
}
