/** The flags that `vault seal` and `eval seal` share, and what they tell of withholding. */
import { Option } from '@commander-js/extra-typings';
import { StudioError } from '../../core/base/errors.ts';
import { MAX_VALUES_BYTES, type WithholdRequest } from '../../core/storage/withhold/request.ts';
import type { Withholding } from '../../core/verify/report.ts';
import { withholdingNotes } from '../../core/verify/words/notes.ts';
import { progress } from '../output/print.ts';
import { collect, readText } from './record-inputs.ts';
import { oneLine, withheldLines } from './verdict-text.ts';

export const withholdFileOption = new Option(
  '--withhold-file <file>',
  'leave out whatever holds one of these values, a value a line',
);
export const withholdStreamOption = new Option(
  '--withhold-stream <name>',
  'leave out a stream, such as terminal or pcap/dmz; repeatable',
).argParser(collect);
export const withholdTimeOption = new Option(
  '--withhold-time <from/to>',
  'leave out a span of time, in ISO 8601; repeatable',
).argParser(collect);

interface Flags {
  withholdFile?: string;
  withholdStream?: string[];
  withholdTime?: string[];
}

/** Values are never a flag: arguments show in process listings and shell histories. */
export async function withholdRequest(flags: Flags): Promise<WithholdRequest> {
  const { withholdFile: file, withholdStream: streams, withholdTime: times } = flags;
  if (file === undefined) return { streams, times };
  const hint = 'Name a text file with a value on each line.';
  const values = (await readText(file, MAX_VALUES_BYTES, 'invalid-input', hint)).split(/\r?\n/);
  if (values.some(Boolean)) return { values, streams, times };
  throw new StudioError('invalid-input', `${file} names no value to withhold.`, hint);
}

export function showWithholding(withholding: Withholding | undefined): void {
  if (!withholding) return;
  if (withholding.withheld.length > 0) progress(withheldLines(withholding).join('\n'));
  for (const note of withholdingNotes(withholding)) progress(oneLine(note));
}
