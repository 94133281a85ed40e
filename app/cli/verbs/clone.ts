import type { Command } from '@commander-js/extra-typings';
import { startClones, stopClones } from '../../../core/engagement/clones/lifecycle.ts';
import { openCloneShell } from '../../../core/engagement/clones/shell.ts';
import { chooseClones, cloneStates } from '../../../core/engagement/clones/states.ts';
import {
  type Engagement,
  listEngagements,
  requireEngagement,
} from '../../../core/engagement/store.ts';
import { printJson, progress } from '../../output/print.ts';
import { converse, terminalSize } from '../converse.ts';
import { cliLauncher, sweepAtStart } from '../launcher.ts';
import { printRows } from '../rows.ts';

const TARGET = [
  '<engagement>',
  "the engagement's id; or a clone's name, if only one has it",
] as const;

async function printClones(engagements: Engagement[], json: boolean | undefined): Promise<void> {
  const listed = engagements.map(async (one) =>
    (await cloneStates(one)).map((clone) => ({ engagement: one.id, ...clone })),
  );
  const clones = (await Promise.all(listed)).flat();
  if (json) return printJson(clones);
  const rows = clones.map(({ engagement, name, state, profile, image }) => [
    engagement,
    name,
    state,
    image || profile,
  ]);
  printRows(['ENGAGEMENT', 'CLONE', 'STATE', 'IMAGE'], rows, 'No engagement is defined.');
}

async function recordedShell(engagement: Engagement, name: string, user?: string): Promise<void> {
  const options = { user, session: 'operator', ...terminalSize() };
  const { call, session, record, end } = await openCloneShell(
    cliLauncher,
    engagement,
    name,
    options,
  );
  progress(`This session goes into the journal of ${engagement.id}. Ctrl-] leaves it.`);
  await call((owner) => converse(owner, session, record)).finally(end);
}

export function register(program: Command): void {
  const clone = program
    .command('clone')
    .description("start, stop and enter an engagement's clones");

  clone
    .command('start')
    .description('boot clones, each alone and with no way out')
    .argument(...TARGET)
    .argument('[clones...]', 'omitted, all of them')
    .option('--json', 'print JSON')
    .action(async (first, rest, { json }) => {
      const [engagement, names] = await chooseClones(first, rest);
      await sweepAtStart();
      await startClones(cliLauncher, engagement, names);
      await printClones([engagement], json);
    });

  clone
    .command('stop')
    .description('collect from clones and stop them; each starts afresh next time')
    .argument(...TARGET)
    .argument('[clones...]', 'omitted, all of them')
    .option('--no-collect', "give up the clones' uncollected files")
    .option('--json', 'print JSON')
    .action(async (first, rest, { collect, json }) => {
      const [engagement, names] = await chooseClones(first, rest);
      await stopClones(cliLauncher, engagement, names, { collect });
      await printClones([engagement], json);
    });

  clone
    .command('list')
    .description('list clones and their states')
    .argument('[engagement]', 'omitted, every engagement')
    .option('--json', 'print JSON')
    .action(async (id, { json }) =>
      printClones(id ? [await requireEngagement(id)] : await listEngagements(), json),
    );

  clone
    .command('shell')
    .description('open a shell that is recorded in the journal; Ctrl-] leaves it')
    .argument(...TARGET)
    .argument('[clone]', 'omitted, the first')
    .option('--user <name>', "who it runs as (default: the profile's user)")
    .action(async (first, second, { user }) => {
      const [engagement, [name = '']] = await chooseClones(first, second ? [second] : []);
      await recordedShell(engagement, name, user);
    });
}
