import { type Command, InvalidArgumentError } from '@commander-js/extra-typings';
import type { Cast } from '../../../core/analysis/terminal/cast-reader.ts';
import { Player } from '../../../core/analysis/terminal/player.ts';
import { searchTrack } from '../../../core/analysis/terminal/search.ts';
import { print, printable, printJson, table } from '../../output/print.ts';
import { printLines, readRecording, wrongVerb } from '../read-recording.ts';

const FILE = 'an asciicast of version 1, 2 or 3, plain or gzip';

async function castAt(path: string): Promise<Cast> {
  const { cast, reader } = await readRecording(path);
  if (cast) return cast;
  throw reader
    ? wrongVerb(path, 'a record', 'open')
    : wrongVerb(path, 'a packet capture', 'packets');
}

function seconds(text: string): number {
  if (text.trim() === '' || !(Number(text) >= 0))
    throw new InvalidArgumentError('Give seconds from the start, such as 12.5.');
  return Number(text);
}

function someText(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give the text to look for.');
  return text;
}

async function* hitLines(
  { track, timestamp = 0 }: Cast,
  wanted: string,
  json?: boolean,
): AsyncGenerator<string> {
  for await (const { wall, text, isInput } of searchTrack(track, wanted)) {
    const time = Number((wall - timestamp).toFixed(6));
    yield json
      ? JSON.stringify({ time, text, input: isInput })
      : printable(`${time.toFixed(6).padStart(12)}  ${isInput ? 'typed: ' : ''}${text}`);
  }
}

export function register(program: Command): void {
  const cast = program.command('cast').description('read a cast: the recording of one terminal');
  cast
    .command('info')
    .description('show its version, first size, duration and number of events')
    .argument('<file>', FILE)
    .option('--json', 'print them as JSON')
    .action(async (file, { json }) => {
      const { version, track, duration, events, title, timestamp, markers } = await castAt(file);
      const facts = {
        version,
        ...track.size,
        duration,
        events,
        markers: markers.length,
        title,
        timestamp,
      };
      const known = Object.entries(facts).filter(([, value]) => value !== undefined);
      if (json) printJson(facts);
      else print(printable(table(known.map(([name, value]) => [name, String(value)]))));
    });
  cast
    .command('screen')
    .description('print the screen as it was at some moment')
    .argument('<file>', FILE)
    .option('--at <seconds>', 'seconds from the start (default: the end)', seconds)
    .action(async (file, { at }) => {
      const { track, timestamp = 0, duration } = await castAt(file);
      print(printable((await new Player(track).screenAt(timestamp + (at ?? duration))).text));
    });
  cast
    .command('search')
    .description('list the lines that hold some text, ignoring case, and when it appeared')
    .argument('<file>', FILE)
    .argument('<text>', 'plain text, not a pattern', someText)
    .option('--json', 'print a JSON object on each line')
    .action(async (file, text, { json }) => printLines(hitLines(await castAt(file), text, json)));
}
