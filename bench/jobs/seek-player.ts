/** `seek-player.ts CAST TIME…`: our side of `seek`, in a process whose peak memory is its own. */
import { loadRecording } from '../../core/analysis/replay/load-recording.ts';
import { makeScratch } from '../../core/base/scratch.ts';
import { secondsSince } from '../measure.ts';

export interface Seeks {
  indexing: number;
  seeks: { seconds: number; line?: string }[];
}

const [path = '', ...walls] = process.argv.slice(2);
const opening = performance.now();
const { recording } = await loadRecording(path, { scratch: makeScratch() });
await recording.screen({ lane: 'terminal', wall: recording.contents.end });
const result: Seeks = { indexing: secondsSince(opening), seeks: [] };
for (const wall of walls.map(Number)) {
  const started = performance.now();
  const { text } = await recording.screen({ lane: 'terminal', wall });
  result.seeks.push({ seconds: secondsSince(started), line: text.split('\n')[0] });
}
console.log(JSON.stringify(result));
