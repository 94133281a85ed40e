import { rmSync, statSync } from 'node:fs';
import headless from '@xterm/headless';
import { shippedPath } from '../../core/base/installation.ts';
import {
  type Comparison,
  measure,
  median,
  megabytes,
  type Scale,
  secondsSince,
} from '../measure.ts';
import { scratchFile } from '../scratch-file.ts';
import type { Seeks } from './seek-player.ts';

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

export async function seek(scale: Scale): Promise<Comparison> {
  const events = 100_000 * scale;
  const path = scratchFile('long.cast', castLines(events));
  const points = (await playThrough(events)).reverse();
  const player = shippedPath('bench', 'jobs', 'seek-player.ts');
  const walls = points.map(({ wall }) => String(wall));
  const { lines, peakBytes } = measure([process.execPath, player, path, ...walls]);
  const { indexing, seeks: own }: Seeks = JSON.parse(lines.join(''));
  const seeks = points.map(({ wall, seconds, line }, place) => {
    const ours = own[place];
    if (!ours || ours.line !== line) throw new Error(`The screens differ at ${wall} s.`);
    return { ours: ours.seconds, peer: seconds };
  });
  const size = megabytes(statSync(path).size);
  rmSync(path);
  const ratios = seeks.map(({ ours, peer }) => peer / ours);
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
