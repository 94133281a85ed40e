import type { Command } from '@commander-js/extra-typings';
import { formatCount } from '../../../core/base/quantities.ts';
import { decideApproval } from '../../../core/engagement/approvals.ts';
import { provision, type TornDown, teardown } from '../../../core/engagement/clones/lifecycle.ts';
import { connectLinks, type Link } from '../../../core/engagement/clones/links.ts';
import { definableIds, loadEngagement } from '../../../core/engagement/load.ts';
import {
  defineEngagement,
  listEngagements,
  requireEngagement,
} from '../../../core/engagement/store.ts';
import { type EngagementSummary, summarise } from '../../../core/engagement/summary.ts';
import { entryRows } from '../../../core/format/journal/describe.ts';
import { damageText } from '../../../core/storage/journal/damage.ts';
import { print, printJson, progress } from '../../output/print.ts';
import { cancellable } from '../../output/run-progress.ts';
import { cliLauncher, sweepAtStart } from '../launcher.ts';
import { printRows } from '../rows.ts';

const ID = ['<id>', "the engagement's id"] as const;
const JSON_FLAG = ['--json', 'print JSON'] as const;

function listRow({ id, label, clones, entries, pending }: EngagementSummary): string[] {
  const running = clones.filter(({ state }) => state === 'running').length;
  const isProvisioned = clones.some(({ state }) => state !== 'unprovisioned');
  const state = isProvisioned ? `${running} of ${clones.length} running` : 'not provisioned';
  return [id, state, String(entries), String(pending.length), label];
}

function teardownText(id: string, { removed, uncollected }: TornDown): string {
  if (removed.length === 0) return `${id} has no clones.`;
  const lost = uncollected ? ` The files of ${uncollected.join(', ')} were not collected.` : '';
  return `Removed ${removed.join(', ')}.${lost}`;
}

function registerLifecycle(engagement: Command): void {
  engagement
    .command('define')
    .description('check a manifest and commit to its scope')
    .argument('<id>', 'an id in ./engagements or among the examples, or the path of a manifest')
    .option(...JSON_FLAG)
    .action(async (given, { json }) => {
      const summary = await summarise(await defineEngagement(await loadEngagement(given)));
      if (json) return printJson(summary);
      const { id, clones, scope, only_recorded } = summary;
      print(
        `Defined ${id}: ${clones.map(({ name }) => name).join(', ')}; ${formatCount(scope.tiered.length, 'tiered pattern')}.`,
      );
      if (only_recorded.length > 0)
        print(`Recorded but not enforced: ${only_recorded.join(', ')}.`);
      progress(`Next: range-studio engagement provision ${id}`);
    });

  engagement
    .command('list')
    .description('list the defined engagements')
    .option(...JSON_FLAG)
    .action(async ({ json }) => {
      const summaries = await Promise.all((await listEngagements()).map(summarise));
      if (json) return printJson(summaries);
      printRows(
        ['ID', 'CLONES', 'ENTRIES', 'PENDING', 'LABEL'],
        summaries.map(listRow),
        'None is defined.',
      );
      const others = (await definableIds()).filter((id) => !summaries.some((one) => one.id === id));
      if (others.length > 0) progress(`Ready to define: ${others.join(', ')}`);
    });

  engagement
    .command('provision')
    .description("build each clone's image; recipes run on this machine")
    .argument(...ID)
    .option(...JSON_FLAG)
    .action(async (id, { json }) => {
      await sweepAtStart();
      const { created, skipped } = await provision(cliLauncher, await requireEngagement(id));
      if (json) return printJson({ created, skipped });
      printRows(
        ['CLONE', 'IMAGE'],
        [...Object.entries(created), ...skipped.map((name) => [name, '(exists)'])],
      );
      progress(`Next: range-studio clone start ${id}`);
    });

  engagement
    .command('connect')
    .description('open the declared links, until Ctrl-C')
    .argument(...ID)
    .option('--json', 'print a line of JSON once they are open')
    .action(async (id, { json }) => {
      const found = await requireEngagement(id);
      const announce = (links: Link[]): void => {
        const rows = links.flatMap(({ src, dst, ports }) =>
          ports.map((port) => [src, `127.0.0.1:${port}`, dst]),
        );
        if (json) print(JSON.stringify({ links }));
        else printRows(['IN', 'AT', 'REACHES'], rows);
        progress('Connected. Ctrl-C closes the links.');
      };
      const why = await cancellable((signal) => connectLinks(cliLauncher, found, signal, announce));
      progress(`Disconnected: ${why}`);
    });

  engagement
    .command('teardown')
    .description('collect, then remove every clone; the journal stays')
    .argument(...ID)
    .option('--no-collect', "give up the clones' uncollected files")
    .option(...JSON_FLAG)
    .action(async (id, { collect, json }) => {
      const outcome = await teardown(cliLauncher, await requireEngagement(id), { collect });
      if (json) printJson(outcome);
      else print(teardownText(id, outcome));
    });
}

function registerJournal(engagement: Command): void {
  engagement
    .command('journal')
    .description("list an engagement's journal")
    .argument(...ID)
    .option(...JSON_FLAG)
    .action(async (id, { json }) => {
      const { journal } = await requireEngagement(id);
      const damage = await journal.damage();
      if (damage) {
        progress(damageText(damage));
        process.exitCode = 1;
      }
      if (json) return printJson(await journal.entries());
      const rows = entryRows(await journal.lines()).map((row) => [
        String(row.position),
        row.ts,
        row.label,
        row.clone ?? '',
        row.outcome,
        row.text,
      ]);
      printRows(['#', 'TIME', 'KIND', 'CLONE', 'OUTCOME', 'WHAT'], rows);
    });

  engagement
    .command('approvals')
    .description('list the commands that wait for approval')
    .argument(...ID)
    .option('--approved', 'list the grants that have not been used instead')
    .option(...JSON_FLAG)
    .action(async (id, { approved, json }) => {
      const status = approved ? 'approved' : 'pending';
      const listed = (await summarise(await requireEngagement(id)))[status];
      if (json) return printJson(listed);
      const rows = listed.map((one) => [one.request_id, one.requested, one.clone, one.command]);
      printRows(['REQUEST', 'SINCE', 'CLONE', 'COMMAND'], rows, `Nothing is ${status}.`);
    });

  for (const [verb, state, description] of [
    ['approve', 'granted', 'let a pending command run once'],
    ['deny', 'denied', 'cancel a pending request'],
    ['withdraw', 'withdrawn', 'take back a grant that has not been used'],
  ] as const) {
    engagement
      .command(verb)
      .description(description)
      .argument(...ID)
      .argument('<request>', "the request's id")
      .option('--by <name>', 'who decided; your account is recorded as well')
      .option(...JSON_FLAG)
      .action(async (id, request, { by, json }) => {
        const { journal } = await requireEngagement(id);
        const approval = await decideApproval(journal, request, { state, by, via: 'cli' });
        if (json) printJson(approval);
        else printRows([], [[`${state} by ${approval.by}:`, approval.clone, approval.command]]);
      });
  }
}

export function register(program: Command): void {
  const engagement = program
    .command('engagement')
    .description('run scoped, journalled work on a set of clones');
  registerLifecycle(engagement);
  registerJournal(engagement);
}
