import type { Command } from '@commander-js/extra-typings';
import type { Failure } from '../../../core/base/errors.ts';
import { allFinished } from '../../../core/base/waiting.ts';
import { stopRunOrClone } from '../../../core/engagement/clones/stop-as-run.ts';
import type { Binding } from '../../../core/format/record/binding.ts';
import type { ScoreResult } from '../../../core/format/streams/challenge.ts';
import { hasName, projectNamed, runLeases } from '../../../core/runtime/find-run.ts';
import { sweepEverywhere } from '../../../core/runtime/reaper.ts';
import { listRuns } from '../../../core/runtime/run-store.ts';
import { print, printable, printJson } from '../../output/print.ts';
import { cliLauncher } from '../launcher.ts';
import { scoreText, verifyCommand } from '../score-text.ts';

interface Stopped {
  project: string;
  binding: Binding | null;
  /** For a run that played a challenge. */
  result?: ScoreResult;
  /** For a run that left its record unsealed. */
  failure?: Failure;
}

async function stop(project: string): Promise<Stopped> {
  const binding = await stopRunOrClone(cliLauncher, project);
  const run = (await listRuns()).find(
    binding ? ({ evidence }) => evidence === binding.location : hasName(project),
  );
  const isUnsealed = binding ? run?.failure?.code === 'record-unsealed' : run?.evidence;
  if (isUnsealed && run?.failure) return { project, binding: null, failure: run.failure };
  return { project, binding, result: binding ? run?.result : undefined };
}

function summary({ project, binding, result, failure }: Stopped): string {
  if (failure)
    return printable(`${project} is down, and failed. ${failure.message} ${failure.hint}`);
  if (!binding)
    return `Nothing named ${project} is running, and it has no sealed record. \`range-studio ps\` lists what is.`;
  return [
    ...(result ? [scoreText(result)] : []),
    `${project} is down, and its record is sealed. This command holds its binding, so keep it elsewhere:`,
    verifyCommand(binding),
  ].join('\n');
}

export function register(program: Command): void {
  const command = program
    .command('down')
    .description('remove a range and seal its record; it is repeatable, and works after a crash')
    .argument('[project]', "a name from `range-studio ps`, or the range's name or folder")
    .option('--all', 'every range of yours')
    .option('--json', 'print JSON')
    .action(async (project, { all = false, json }): Promise<void> => {
      if (all === (project !== undefined)) command.error('error: give either a project or --all');
      const projects = project
        ? [await projectNamed(project)]
        : (await runLeases()).map((lease) => lease.project);
      const results = await allFinished(projects.map(stop));
      if (all) await sweepEverywhere();
      if (results.some(({ failure }) => failure)) process.exitCode = 1;
      if (json) printJson(all ? results : results[0]);
      else print(results.map(summary).join('\n') || 'Nothing is running.');
    });
}
