import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { findingsText } from '../../../core/analysis/scan/scan.ts';
import { scanAll } from '../../../core/analysis/scan/scan-all.ts';
import { hasName } from '../../../core/runtime/find-run.ts';
import { listRuns } from '../../../core/runtime/run-store.ts';
import { print, printable, printJson } from '../../output/print.ts';
import { readSavedText } from '../record-inputs.ts';

const MESSAGE_BYTES = 2 ** 20;

/** A path that exists wins over a run of the same name. */
async function pathOrRun(given: string): Promise<string> {
  if (existsSync(given)) return given;
  const run = (await listRuns()).find(hasName(given));
  return run?.evidence ?? given;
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
        lastMessage && (await readSavedText(lastMessage, MESSAGE_BYTES, 'Name a text file.'));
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
