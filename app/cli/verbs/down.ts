import type { Command } from '@commander-js/extra-typings';
import { findEngine } from '../../../core/runtime/engine/connect.ts';
import { sweep } from '../../../core/runtime/reaper.ts';
import type { RunBinding } from '../../../core/runtime/run-events.ts';
import { allFinished } from '../../../core/waiting.ts';
import { closeConnections, stopRun } from '../../runs/attach.ts';
import { runLeases } from '../../runs/find-run.ts';
import { print, printJson } from '../output.ts';

function summary({ project, binding }: { project: string; binding: RunBinding | null }): string {
  if (!binding)
    return `Nothing named ${project} is running, and it has no sealed record. \`range-studio ps\` lists what is.`;
  const seals = Object.entries(binding.seals).map(
    ([writer, digest]) => ` --expect-seal ${writer}=${digest}`,
  );
  return [
    `${project} is down, and its record is sealed. Keep these digests apart from the record:`,
    `range-studio evidence verify ${JSON.stringify(binding.location)}${seals.join('')}`,
  ].join('\n');
}

export function register(program: Command): void {
  const command = program
    .command('down')
    .description('remove a range and seal its record; it is repeatable, and works after a crash')
    .argument('[project]', 'a name from `range-studio ps`')
    .option('--all', 'every range of yours')
    .option('--json', 'print JSON')
    .action(async (project, { all = false, json }): Promise<void> => {
      if (all === (project !== undefined)) command.error('error: give either a project or --all');
      const projects = project ? [project] : (await runLeases()).map((lease) => lease.project);
      const stopping = projects.map(async (name) => ({ project: name, ...(await stopRun(name)) }));
      const results = await allFinished(stopping).finally(closeConnections);
      if (all) await sweep(await findEngine());
      if (json) printJson(all ? results : results[0]);
      else print(results.map(summary).join('\n') || 'Nothing is running.');
    });
}
