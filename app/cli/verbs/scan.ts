import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { readEvalLog, recordOf } from '../../../core/analysis/review/eval-log/eval-log.ts';
import { openEvidence } from '../../../core/analysis/review/open-evidence.ts';
import { type Finding, findingsText, scanRecord } from '../../../core/analysis/scan/scan.ts';
import { type Failure, StudioError, toFailure } from '../../../core/base/errors.ts';
import { hasName } from '../../../core/runtime/find-run.ts';
import { listRuns } from '../../../core/runtime/run-store.ts';
import { print, printable, printJson } from '../../output/print.ts';
import { readText } from '../record-inputs.ts';

const MESSAGE_BYTES = 2 ** 20;

interface Scanned {
  location: string;
  findings: Finding[];
  failure?: Failure;
}

/** A path that exists wins over a run of the same name. */
async function pathOrRun(given: string): Promise<string> {
  if (existsSync(given)) return given;
  const run = (await listRuns()).find(hasName(given));
  return run?.evidence ?? given;
}

async function scanAll(path: string, message: string | undefined): Promise<Scanned[]> {
  const said = new Map<string, string | undefined>();
  for (const sample of (await readEvalLog(path)) ?? [])
    said.set(resolve(await recordOf(path, sample)), sample.lastMessage);
  const opened = await openEvidence(path);
  try {
    const records = opened.found.filter(({ kind }) => kind === 'record');
    if (records.length === 0) {
      const hint = "Name a run, its record's folder, or an eval log.";
      throw new StudioError('not-a-record', `${path} holds no record of a run.`, hint);
    }
    const scanned: Scanned[] = [];
    for (const { path: location } of records) {
      try {
        const lastMessage = message ?? said.get(resolve(location));
        scanned.push({ location, findings: await scanRecord(location, { lastMessage }) });
      } catch (error) {
        if (records.length === 1) throw error;
        scanned.push({ location, findings: [], failure: toFailure(error) });
      }
    }
    return scanned;
  } finally {
    await opened.close();
  }
}

export function register(program: Command): void {
  program
    .command('scan')
    .description('look in a run for faults of the range itself, each with a hint')
    .argument('<run>', "a run's id or project, a record, a folder of many, or an Inspect eval log")
    .option('--last-message <file>', 'what the agent said last, to check its claim of success')
    .option('--strict', 'exit 1 for a warning too')
    .option('--json', 'print JSON')
    .action(async (given, { lastMessage, strict, json }) => {
      const message =
        lastMessage &&
        (await readText(lastMessage, MESSAGE_BYTES, 'invalid-input', 'Name a text file.'));
      const records = await scanAll(await pathOrRun(given), message);
      const findings = records.flatMap(({ location, findings }) =>
        findings.map((finding) => ({ ...finding, location })),
      );
      const ok =
        records.every(({ failure }) => !failure) &&
        !findings.some(({ severity }) => strict || severity === 'error');
      if (!ok) process.exitCode = 1;
      if (json) {
        const scanned = records.map(({ location, failure = null }) => ({ location, failure }));
        return printJson({ ok, findings, records: scanned });
      }
      for (const { location, findings, failure } of records) {
        const text = failure
          ? `error [${failure.code}]: ${failure.message}`
          : findingsText(findings);
        const titled = `${basename(location)}\n${text.replace(/^/gm, '  ')}`;
        print(printable(records.length > 1 ? titled : text));
      }
    });
}
