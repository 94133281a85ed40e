import type { Command } from '@commander-js/extra-typings';
import { printJson } from '../../output/print.ts';
import { printRows } from '../rows.ts';
import { addVerify } from '../verify-command.ts';

export function register(program: Command): void {
  const evidence = program
    .command('evidence')
    .description('verify evidence, or collect it from clones');
  addVerify(evidence);
  evidence
    .command('collect')
    .description("record each running clone's ~/evidence and its ground truth")
    .argument('<engagement>', "the engagement's id")
    .option('--json', 'print JSON')
    .action(async (id, { json }) => {
      const { requireEngagement } = await import('../../../core/engagement/store.ts');
      const { collectAll } = await import('../../../core/engagement/clones/collect.ts');
      const { inProcessLauncher } = await import('../../runs/attach.ts');
      const clones = await collectAll(inProcessLauncher, await requireEngagement(id));
      if (json) return printJson({ clones });
      const rows = Object.entries(clones).flatMap(([name, result]) => [
        [name, result ? `${result.new} new, ${result.unchanged} unchanged` : 'not running'],
        ...(result?.skipped ?? []).map((why) => ['', `skipped ${why}`]),
      ]);
      printRows([], rows);
    });
}
