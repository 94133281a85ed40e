/**
 * The one way from an eval to its rows and its verdict. `eval-contents.ts` finds its plan, log and
 * records. A few processes (`sample-readers.ts`) verify each record and read its facts
 * (`sample-facts.ts`) or recall them (`remembered.ts`), and `verify/eval/` holds them against the log.
 * `search.ts` and `compare.ts` have the same processes read what each sample did (`steps.ts`).
 */
import { stat } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { unlessMissing } from '../../base/files.ts';
import { isStoredEval } from '../../storage/eval/read-eval.ts';
import { checkEval } from '../../verify/eval/check-eval.ts';
import { checkPlanTimestamp } from '../../verify/eval/inputs.ts';
import type { EvalReport, EvalRow } from '../../verify/eval/report.ts';
import { rowsSoFar } from '../../verify/eval/rows.ts';
import { timestampTrust } from '../review/anchor-origin.ts';
import { logFormat } from '../review/eval-log/log-format.ts';
import { isSealedEval } from '../review/sealed-eval/is-sealed.ts';
import type { SealedOptions } from '../review/sealed-eval/open-sealed.ts';
import { CheckedRecords, type CheckOptions } from './checked-records.ts';
import { type EvalContents, type EvalSource, notAnEval } from './eval-contents.ts';
import { LocalEval } from './local-eval.ts';
import type { EvalEvent, EvalHeading } from './types.ts';

const WATCH_MS = 500;

export type EvalOptions = CheckOptions & SealedOptions;

/** Undefined for anything else. A path that exists wins over a stored eval of the same name. */
export async function evalKind(given: string): Promise<'stored' | 'log' | 'sealed' | undefined> {
  if (!(await unlessMissing(stat(given))))
    return (await isStoredEval(given)) ? 'stored' : undefined;
  if (await isSealedEval(given)) return 'sealed';
  return (await logFormat(given)) && 'log';
}

export async function requireEval(given: string): Promise<'stored' | 'log' | 'sealed'> {
  const kind = await evalKind(given);
  if (!kind) throw notAnEval(given);
  return kind;
}

async function sourceOf(given: string, options: EvalOptions): Promise<EvalSource> {
  const kind = await requireEval(given);
  if (kind === 'sealed') return (await import('./sealed-eval.ts')).sealedEval(given, options);
  return new LocalEval(kind === 'stored' ? { id: given } : { logFile: given }, options.signal);
}

async function reportOn(
  contents: EvalContents,
  records: CheckedRecords,
  options: EvalOptions,
): Promise<EvalReport> {
  const { plan, planResponse } = contents;
  const stamp = await checkPlanTimestamp(plan, planResponse, await timestampTrust(options));
  return checkEval({ ...records.inputFor(contents), ...stamp });
}

/**
 * An eval as it is now, with every record checked. One that is contradicted or unfinished is a
 * result. `onContents` gets what it is made of, before its records are read.
 */
export async function readEval(
  given: string,
  options: EvalOptions & { onContents?(contents: EvalContents): void | Promise<void> } = {},
): Promise<EvalReport> {
  const source = await sourceOf(given, options);
  try {
    const contents = await source.read();
    if ('altered' in contents) return contents.altered;
    await options.onContents?.(contents);
    const records = new CheckedRecords(source, options);
    for await (const _ of records.check(contents));
    return await reportOn(contents, records, options);
  } finally {
    await source.close?.();
  }
}

/** Gives the contents now, and with `live` after each change and for each recheck. */
async function* versionsOf(
  source: EvalSource,
  records: CheckedRecords,
  { live, signal }: EvalOptions & { live?: boolean },
): AsyncGenerator<Awaited<ReturnType<EvalSource['read']>>, void> {
  for (;;) {
    const [stamp, started] = [await source.stamp(), performance.now()];
    const contents = await source.read();
    // A long log is read less often, so that following it never takes a whole core.
    const pauseMs = Math.max(WATCH_MS, 4 * (performance.now() - started));
    yield contents;
    if (!live) return;
    await delay(pauseMs, undefined, { signal });
    while ((await source.stamp()) === stamp && !records.isRecheckDue)
      await delay(WATCH_MS, undefined, { signal });
  }
}

function headingOf(log: Omit<EvalHeading, 'logFile'>, logFile: string | null): EvalHeading {
  const { id, harness, task, model, created, status, cut } = log;
  return { id, harness, task, model, created, status, cut, logFile };
}

/** Makes events of only what differs from what was sent. */
class Changes {
  #rows: EvalRow[] = [];
  #report: Omit<EvalReport, 'samples'> | undefined;

  get hasReported(): boolean {
    return this.#report !== undefined;
  }

  rows(
    rows: EvalRow[],
    heading: EvalHeading,
    checked: number,
    total: number,
  ): Extract<EvalEvent, { type: 'rows' }> {
    const changed = rows.flatMap((row, index) =>
      isDeepStrictEqual(row, this.#rows[index]) ? [] : { index, row },
    );
    this.#rows = rows;
    return { type: 'rows', heading, length: rows.length, changed, checked, total };
  }

  report({ samples, ...report }: EvalReport, heading: EvalHeading, total: number): EvalEvent[] {
    const isSameLength = samples.length === this.#rows.length;
    const rows = this.rows(samples, heading, total, total);
    if (isSameLength && rows.changed.length === 0 && isDeepStrictEqual(report, this.#report))
      return [];
    this.#report = report;
    return [rows, { type: 'report', report }];
  }
}

/**
 * The rows at once, then their verdicts as they come, then the report. With `live` it sends changed
 * rows and a new report after each change, and a sealed eval's records stay readable, until the
 * signal cancels it.
 */
export async function* openEval(
  given: string,
  options: EvalOptions & { live?: boolean } = {},
): AsyncGenerator<EvalEvent, void> {
  const source = await sourceOf(given, options);
  const [records, changes] = [new CheckedRecords(source, options), new Changes()];
  try {
    const skimmed = await source.skim();
    if (skimmed) {
      const rows = rowsSoFar({ plan: undefined, log: skimmed, records: [] });
      yield changes.rows(rows, headingOf(skimmed, null), 0, skimmed.attempts.length);
    }
    for await (const contents of versionsOf(source, records, options)) {
      if ('altered' in contents) {
        yield* changes.report(
          contents.altered,
          headingOf({ ...contents.altered, cut: null }, null),
          0,
        );
        continue;
      }
      const [heading, total] = [headingOf(contents.log, contents.logFile), contents.places.length];
      const soFar = (checked: number): EvalEvent =>
        changes.rows(rowsSoFar(records.inputFor(contents)), heading, checked, total);
      // After the first report, rows stay as they are until the next, so that no verdict blinks.
      if (!changes.hasReported) yield soFar(0);
      for await (const checked of records.check(contents))
        if (!changes.hasReported && checked < total) yield soFar(checked);
      yield* changes.report(await reportOn(contents, records, options), heading, total);
    }
  } finally {
    await source.close?.();
  }
}
