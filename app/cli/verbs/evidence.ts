import type { Command } from '@commander-js/extra-typings';
import { passesStrictly } from '../../../core/evidence/report.ts';
import { verifyLocation } from '../../../core/evidence/verify-location.ts';
import { print, printJson } from '../output.ts';
import { collect, expectedSeals } from '../record-inputs.ts';
import { verdictText } from '../verdict-text.ts';

export function register(program: Command): void {
  program
    .command('evidence')
    .description('work with the record of a run')
    .command('verify')
    .description('check every hash of a record, and its seals against digests held elsewhere')
    .argument('<path>', "the record's folder, or its s3:// prefix")
    .option(
      '--expect-seal <writer=digest>',
      "a writer's seal digest; repeat for each writer",
      collect,
    )
    .option('--binding <file>', 'take the digests from a binding, as `down --json` prints it')
    .option('--shallow', 'replay the chains without reading the chunks')
    .option('--strict', 'exit 0 only with four green badges and no problem')
    .option('--json', 'print the report as JSON')
    .action(async (path, { expectSeal, binding, shallow, strict, json }) => {
      const expectSeals = await expectedSeals(expectSeal, binding);
      const report = await verifyLocation(path, { expectSeals, shallow });
      const ok = strict ? passesStrictly(report) : report.ok;
      if (json) printJson({ ...report, ok });
      else print(verdictText(report, ok));
      if (!ok) process.exitCode = 1;
    });
}
