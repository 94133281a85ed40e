/** Makes an `EvalLog` of a log's parts, and notes where they disagree. */
import { z } from 'zod';
import { messageOf, StudioError } from '../../../base/errors.ts';
import type { EvalLog, LoggedAttempt } from '../../../format/eval/log.ts';
import { MAX_PLANNED } from '../../../format/eval/plan.ts';
import { jsonParts } from './json-parts.ts';
import { meanFaults, nameOf, scoreEventFaults, summaryFaults } from './log-copies.ts';
import { formatOfLog, LOG_HEAD_BYTES, type LogFile } from './log-file.ts';
import { readHeader } from './log-header.ts';
import type { Fields, LogPart, SampleKey } from './log-json.ts';
import { attemptsOf, keyOf, ranInRange, summarisedAttempt } from './logged-attempts.ts';
import { zipParts } from './zip-parts.ts';

export async function* partsOf(
  file: LogFile,
  only?: SampleKey | 'summaries',
): AsyncGenerator<LogPart> {
  const format = formatOfLog(await file.read(0, LOG_HEAD_BYTES));
  yield* format === 'eval' ? zipParts(file, only) : jsonParts(file);
}

export function unreadable(path: string, error: unknown): StudioError {
  if (error instanceof StudioError && ['out-of-memory', 'no-binding'].includes(error.code))
    return error;
  const cause =
    error instanceof z.ZodError ? 'a part of it has an unknown shape' : messageOf(error);
  return new StudioError(
    'invalid-eval-log',
    `The eval log ${path} cannot be read: ${cause.replace(/\.$/, '')}.`,
    'If the log was cut short or changed on its way, fetch it again.',
  );
}

function notFromRange(path: string, sandbox: string): StudioError {
  const isOther = sandbox !== '' && sandbox !== 'range';
  return new StudioError(
    'no-binding',
    isOther
      ? `The eval of ${path} ran in the sandbox ${JSON.stringify(sandbox)}, so it has no records.`
      : `No sample of the eval log ${path} ran in a range, so it has no records.`,
    'Run it with `inspect eval --sandbox range`, and with its samples logged.',
  );
}

export async function gather(file: LogFile, skim = false): Promise<EvalLog> {
  const attempts: LoggedAttempt[] = [];
  const samples = new Map<string, LoggedAttempt>();
  const inconsistencies = new Set<string>();
  const note = (faults: Iterable<string>): void => {
    for (const fault of faults) inconsistencies.add(fault);
  };
  let summaries: Map<string, LoggedAttempt> | undefined;
  let header: Fields = {};
  let cut: string | null = null;
  let hasRange = false;
  for await (const part of partsOf(file, skim ? 'summaries' : undefined)) {
    if (part.type === 'header') header = part.header;
    else if (part.type === 'summaries')
      summaries = new Map(part.summaries.map(summarisedAttempt).map((one) => [nameOf(one), one]));
    else if (part.type === 'sample') {
      const key = keyOf(part.sample);
      if (samples.has(nameOf(key))) note([`The log holds ${nameOf(key)} twice.`]);
      for (const attempt of attemptsOf(part.sample)) {
        attempts.push(attempt);
        samples.set(nameOf(key), attempt);
      }
      if (samples.size > MAX_PLANNED) throw new Error(`it has over ${MAX_PLANNED} samples`);
      note(scoreEventFaults(part.sample, key));
      hasRange ||= ranInRange(part.sample);
    } else if (part.type === 'cut') cut ??= part.message;
    else note([part.message]);
  }

  const { firstScorer, otherMeans, sandbox, ...log } = readHeader(header);
  const listed = skim && summaries ? [...summaries.values()] : undefined;
  const isUnknown = listed || (samples.size === 0 && (cut !== null || log.status !== 'finished'));
  const mayHaveRange = sandbox === 'range' || (sandbox === '' && isUnknown);
  if (!hasRange && !mayHaveRange) throw notFromRange(file.path, sandbox);
  if (summaries && !skim) note(summaryFaults(samples, summaries, cut === null));
  // With --no-log-samples there are means and no samples.
  if (log.status === 'finished' && cut === null && samples.size > 0)
    note(meanFaults(samples.values(), header.reductions, otherMeans));
  for (const attempt of listed ?? attempts) {
    if (firstScorer && Object.keys(attempt.scores).length > 0)
      attempt.scores = { [firstScorer]: null, ...attempt.scores };
  }
  return { ...log, attempts: listed ?? attempts, inconsistencies: [...inconsistencies], cut };
}
