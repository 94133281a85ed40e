import { rmSync, statSync } from 'node:fs';
import { ask, openRecording } from '../../core/analysis/replay/open-recording.ts';
import {
  type Comparison,
  type Cost,
  inTurns,
  measure,
  megabytes,
  type Scale,
  secondsSince,
  settleDisk,
  studio,
} from '../measure.ts';
import { scratchFile } from '../scratch-file.ts';
import { visits } from '../visits.ts';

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
      isBare: true,
    });
    if (rows.length === 40) return secondsSince(started);
  }
  throw new Error('No rows came.');
}

export async function packets(scale: Scale): Promise<Comparison> {
  const count = 1_000_000 * scale;
  const path = scratchFile('visits.pcap', visits(count));
  settleDisk();
  const found = new Set<number>();
  const conversations = (argv: string[], isOne: RegExp): Cost => {
    const { lines, ...cost } = measure(argv);
    found.add(lines.filter((line) => isOne.test(line)).length);
    return cost;
  };
  const costs = await inTurns(
    3,
    () => conversations(studio('packets', path, '--conversations'), /HTTP/),
    () => conversations(['tshark', '-n', '-r', path, '-q', '-z', 'conv,tcp'], /<->/),
    scale === 1 ? 3 : 1,
  );
  if (found.size > 1) throw new Error(`The counts of conversations differ: ${[...found]}.`);
  const notes = [
    `${megabytes(statSync(path).size)}, ${[...found]} TCP conversations`,
    `first rows in ${(await secondsToFirstRows(path)).toFixed(2)} s`,
  ];
  rmSync(path);
  return { size: `${count.toLocaleString('en')} packets`, ...costs, notes };
}
