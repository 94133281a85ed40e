/** An eval's log as it goes into the sealed file: whole, or only its samples and scores. */
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { EvalContents } from '../analysis/eval/eval-contents.ts';
import { logFormat } from '../analysis/review/eval-log/log-format.ts';
import { logTexts } from '../analysis/review/eval-log/read-log.ts';
import { digestFrom } from '../analysis/review/sealed-eval/open-sealed.ts';
import { StudioError } from '../base/errors.ts';
import type { EvalLog } from '../format/eval/log.ts';
import { ownLogSchema } from '../format/eval/sealed.ts';
import { SEALED_NAMES as NAMES } from '../format/eval/sealed-layout.ts';
import { baseName } from '../format/source.ts';
import { type PackedFile, textFile } from '../storage/vault/pack.ts';
import { cannotWithhold, type Withholder } from '../storage/withhold/request.ts';
import { asCharacters, type ValueFinder } from '../storage/withhold/values.ts';

/** Where the records were written is of no use to a reviewer, and tells of the evaluator's machine. */
function ownLog(log: EvalLog, finder: ValueFinder | undefined): PackedFile {
  const attempts = log.attempts.map(({ binding, failure, ...attempt }) => ({
    ...attempt,
    message_digests: null,
    binding: binding && { location: baseName(binding.location), seals: binding.seals },
    failure:
      failure && (log.withheld_sha256 || finder?.isIn(failure.message))
        ? { message: 'Its message was withheld.' }
        : failure,
  }));
  const text = `${JSON.stringify(ownLogSchema.parse({ ...log, attempts }))}\n`;
  if (finder?.isAmongDigests(text))
    throw cannotWithhold(
      "A value is part of the eval's list of samples and scores.",
      'Leave that value out.',
    );
  return textFile(NAMES.ownLog, text);
}

export async function logHoldsValue(
  { logFile }: EvalContents,
  { finder }: Withholder,
): Promise<boolean> {
  if (logFile === null || finder.isEmpty) return false;
  const places = new Set<true>();
  const search = finder.search(places);
  for await (const piece of logTexts(logFile)) search(asCharacters(piece), true);
  return places.size > 0;
}

/** Inspect's log repeats what the records hold, and cannot be cut without becoming another log. */
export async function logToSeal(
  { log, logFile }: EvalContents,
  isWithheld: boolean,
  finder?: ValueFinder,
): Promise<() => PackedFile> {
  const format = logFile === null ? undefined : await logFormat(logFile);
  if (logFile !== null && !format) {
    const message = `Nothing was sealed. The eval's log is not at ${logFile}.`;
    throw new StudioError('eval-not-sealable', message, 'Name the log where it is now.');
  }
  if (logFile === null || isWithheld) {
    const withheld_sha256 = logFile === null ? undefined : await digestFrom(logFile, 0);
    const file = ownLog({ ...log, withheld_sha256 }, finder);
    return () => file;
  }
  const name = format === 'eval' ? NAMES.zippedLog : NAMES.jsonLog;
  const { size } = await stat(logFile);
  return () => ({ name, size, content: createReadStream(logFile, { end: size - 1 }) });
}
