/** The flags that `vault seal` and `eval seal` share, and what they tell of withholding. */
import type { KeyObject } from 'node:crypto';
import type { Command, OptionValues } from '@commander-js/extra-typings';
import { StudioError } from '../../core/base/errors.ts';
import { MAX_VALUES_BYTES, type WithholdRequest } from '../../core/storage/withhold/request.ts';
import type { Withholding } from '../../core/verify/report.ts';
import { withholdingNotes } from '../../core/verify/words/notes.ts';
import { progress } from '../output/print.ts';
import { collect, readSavedText } from './record-inputs.ts';
import { oneLine, withheldLines } from './verdict-text.ts';

export function withSealOptions<Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
) {
  return command
    .option('--key <name|file>', 'one of your keys, or a cosign or PEM key file')
    .option(
      '--withhold-file <file>',
      'leave out whatever holds one of these values, a value a line',
    )
    .option(
      '--withhold-stream <name>',
      'leave out a stream, such as terminal or pcap/dmz; repeatable',
      collect,
    )
    .option(
      '--withhold-time <from/to>',
      'leave out a span of time, in ISO 8601; repeatable',
      collect,
    )
    .option('--timestamp <url>', 'have this RFC 3161 authority stamp it; only a digest is sent')
    .option('--json', 'print JSON');
}

interface Flags {
  key?: string;
  withholdFile?: string;
  withholdStream?: string[];
  withholdTime?: string[];
  timestamp?: string;
}

/** Values are never a flag: arguments show in process listings and shell histories. */
async function valuesIn(file: string): Promise<string[]> {
  const hint = 'Name a text file with a value on each line.';
  // In UTF-16 they take twice the room, and a mark.
  const text = await readSavedText(file, 2 * MAX_VALUES_BYTES + 2, hint);
  // A value is found without the spaces around it, and a stray one would hide its encoded forms.
  const values = text.split(/\r\n?|\n/).map((line) => line.trim());
  if (values.some(Boolean)) return values;
  throw new StudioError('invalid-input', `${file} names no value to withhold.`, hint);
}

/** The key comes last, so that a wrong file fails before a password is asked for. */
export async function sealingFrom(
  flags: Flags,
): Promise<{ withhold: WithholdRequest; timestamp: string | undefined; key: KeyObject }> {
  const { withholdFile: file, withholdStream: streams, withholdTime: times, timestamp } = flags;
  const values = file === undefined ? undefined : await valuesIn(file);
  const { signingKey } = await import('./signing-key.ts');
  return { withhold: { values, streams, times }, timestamp, key: await signingKey(flags.key) };
}

export function showWithholding(withholding: Withholding | undefined): void {
  if (!withholding) return;
  if (withholding.withheld.length > 0) progress(withheldLines(withholding).join('\n'));
  for (const note of withholdingNotes(withholding)) progress(oneLine(note));
}
