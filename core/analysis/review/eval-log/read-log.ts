/** Reads a log in this process, which should be a task's: the log may be anybody's. */
import { z } from 'zod';
import { messageOf, StudioError } from '../../../base/errors.ts';
import type { EvalLog, LoggedAttempt } from '../../../format/eval/log.ts';
import { MAX_PLANNED } from '../../../format/eval/plan.ts';
import type { HarnessMessage } from '../../../format/streams/harness.ts';
import { jsonParts } from './json-parts.ts';
import { meanFaults, nameOf, scoreEventFaults, summaryFaults } from './log-copies.ts';
import { logFormat } from './log-format.ts';
import { readHeader } from './log-header.ts';
import type { Fields, LogPart, SampleKey } from './log-json.ts';
import { attemptsOf, keyOf, ranInRange, summarisedAttempt } from './logged-attempts.ts';
import { readableMessages } from './sample-account.ts';
import { zipParts } from './zip-parts.ts';

async function* partsOf(path: string, only?: SampleKey | 'summaries'): AsyncGenerator<LogPart> {
  yield* (await logFormat(path)) === 'eval' ? zipParts(path, only) : jsonParts(path);
}

function unreadable(path: string, error: unknown): StudioError {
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

async function gather(path: string, skim: boolean): Promise<EvalLog> {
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
  for await (const part of partsOf(path, skim ? 'summaries' : undefined)) {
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
  if (!hasRange && !mayHaveRange) throw notFromRange(path, sandbox);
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

/** To `skim` an `.eval` log is to read only its list of samples, which has no bindings or digests. */
export function readLogHere(path: string, { skim = false } = {}): Promise<EvalLog> {
  return gather(path, skim).catch((error: unknown) => {
    throw unreadable(path, error);
  });
}

/** The messages of each sample in turn, or of one: for records that do not hold them. */
export async function* loggedMessages(
  path: string,
  only?: SampleKey,
): AsyncGenerator<SampleKey & { messages: HarnessMessage[] }, void> {
  try {
    for await (const part of partsOf(path, only)) {
      if (part.type !== 'sample') continue;
      const key = keyOf(part.sample);
      if (only && nameOf(only) !== nameOf(key)) continue;
      yield { ...key, messages: readableMessages(part.sample) };
      if (only) return;
    }
  } catch (error) {
    throw unreadable(path, error);
  }
}
