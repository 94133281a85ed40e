import type { Command } from '@commander-js/extra-typings';
import {
  type Engagement,
  findEngagement,
  listEngagements,
  requireEngagement,
} from '../../../core/engagement/store.ts';
import { clonesOf } from '../../../core/format/engagement.ts';
import { startClone, stopClone } from '../../engagements/clones.ts';
import { cloneStates, requireClone } from '../../engagements/running.ts';
import { openCloneShell } from '../../engagements/shell.ts';
import { closeConnections, withRun } from '../../runs/attach.ts';
import { printJson, progress } from '../output.ts';
import { printRows } from '../rows.ts';
import { startJob, sweepAtStart } from '../start-job.ts';
import { converse, terminalSize } from './shell.ts';

const TARGET = [
  '<engagement>',
  "the engagement's id; or a clone's name, if only one has it",
] as const;

async function chooseClones(first: string, rest: string[]): Promise<[Engagement, string[]]> {
  const namesIn = ({ scope }: Engagement): string[] =>
    clonesOf(scope.manifest).map(({ name }) => name);
  const [owner, other] = (await listEngagements()).filter((one) => namesIn(one).includes(first));
  if (owner && !other && !(await findEngagement(first))) return [owner, [first, ...rest]];
  const engagement = await requireEngagement(first);
  return [engagement, rest.length > 0 ? rest : namesIn(engagement)];
}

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
  const { project, session, record, end } = await openCloneShell(engagement, name, options);
  progress(`This session goes into the journal of ${engagement.id}. Ctrl-] leaves it.`);
  await withRun(project, (owner) => converse(owner, session, record)).finally(end);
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
      for (const name of names)
        await startClone(engagement, await requireClone(engagement, name), startJob);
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
      try {
        for (const name of names)
          await stopClone(engagement, await requireClone(engagement, name), { collect });
      } finally {
        await closeConnections();
      }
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
      await recordedShell(engagement, name, user).finally(closeConnections);
    });
}
