import type { Command } from '@commander-js/extra-typings';
import { prepare } from '../../../core/build/prepare.ts';
import { runChecks } from '../../../core/run/doctor/doctor.ts';
import type { Check } from '../../../core/runtime/check.ts';
import { print, printable, printJson, table } from '../../output/print.ts';
import { onOption, runtimeOption } from '../run-options.ts';

const MARKS = { ok: '✓', warn: '!', fail: '✗' };

function checksText(checks: Check[]): string {
  const rows = checks.flatMap(({ group, name, status, detail, fix, advice }, index) => [
    [group === checks[index - 1]?.group ? '' : group, MARKS[status], name, detail],
    ...((fix ?? advice) ? [['', '', '', fix ? `fix: ${fix}` : `${advice}`]] : []),
  ]);
  const failed = checks.filter(({ status }) => status === 'fail').length;
  const verdict =
    failed > 0
      ? `${failed} failed. \`range-studio doctor --fix-script\` prints the fixes.`
      : 'This machine can build, run and record ranges.';
  return `${table(rows)}\n\n${verdict}`;
}

function fixScript(checks: Check[]): string {
  const comment = (text: string): string => text.replace(/^/gm, '# ');
  const steps = checks
    .filter(({ status }) => status !== 'ok')
    .map(
      ({ name, detail, fix, advice = '' }) =>
        `${comment(`${name}: ${detail}`)}\n${fix ?? comment(advice)}`,
    );
  return ['#!/bin/sh\nset -e', ...steps].join('\n\n');
}

export function register(program: Command): void {
  program
    .command('doctor')
    .description(
      'check the engine, its kernel, KVM, any chosen cluster, the caches and the record folder',
    )
    .argument('[path]', 'a range that an agent is to run in: warns if any guest is a container')
    .addOption(runtimeOption)
    .addOption(onOption)
    .option('--fix-script', 'print the fixes as a shell script, and exit 0')
    .option('--json', 'print JSON')
    .action(async (path, { runtime, fixScript: wantsScript, json }) => {
      const prepared = path === undefined ? undefined : await prepare({ path, runtime });
      const checks = await runChecks(prepared?.plan);
      if (wantsScript) return print(printable(fixScript(checks)));
      const ok = checks.every(({ status }) => status !== 'fail');
      if (json) printJson({ ok, checks });
      else print(printable(checksText(checks)));
      if (!ok) process.exitCode = 1;
    });
}
