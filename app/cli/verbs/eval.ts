import { type Command, Option } from '@commander-js/extra-typings';
import { evalCsv, evalJson } from '../../../core/analysis/eval/export.ts';
import { readEval, requireEval } from '../../../core/analysis/eval/open-eval.ts';
import { StudioError } from '../../../core/base/errors.ts';
import { formatCount } from '../../../core/base/quantities.ts';
import { chooseEvals, recordsOfEvals, removeEval } from '../../../core/eval/remove-eval.ts';
import type { EvalSummary } from '../../../core/format/eval/stored.ts';
import { askToStop } from '../../../core/storage/eval/eval-store.ts';
import { followStoredEval, listEvals } from '../../../core/storage/eval/read-eval.ts';
import { meanWords } from '../../../core/verify/eval/words.ts';
import { print, printJson, progress, table } from '../../output/print.ts';
import { confirmRemoval } from '../ask.ts';
import { evalGrid, shortModel } from '../eval-grid.ts';
import { sweepAtStart } from '../launcher.ts';
import { readKeyFile } from '../record-inputs.ts';
import { dayCount } from '../run-options.ts';
import { oneLine } from '../verdict-text.ts';
import { addSeal } from './eval-seal.ts';

const olderThanOption = new Option(
  '--older-than <days>',
  'only evals that began more than this many days ago',
).argParser(dayCount);

function evalTable(evals: EvalSummary[]): string {
  const rows = evals.map((one) => [
    one.id,
    one.status,
    `${one.ended}/${one.planned}`,
    one.mean === null ? '-' : meanWords(one),
    String(one.left_out),
    one.task,
    shortModel(one.model),
    one.problem ?? '',
  ]);
  const heading = ['EVAL', 'STATUS', 'ENDED', 'MEAN', 'LEFT OUT', 'TASK', 'PLAYER'];
  return table([heading, ...rows.map((row) => row.map(oneLine))]);
}

async function stopAndWait(id: string): Promise<boolean> {
  if (!(await askToStop(id))) return false;
  // Following keeps no process alive.
  const alive = setInterval(() => {}, 2 ** 30);
  try {
    for await (const { log } of followStoredEval(id)) if (log.status !== 'running') break;
  } finally {
    clearInterval(alive);
  }
  return true;
}

export function register(program: Command): void {
  const evals = program.command('eval').description('list, show, seal and remove evals');
  evals
    .command('list', { isDefault: true })
    .description("this machine's evals, newest first")
    .option('--json', 'print JSON')
    .action(async ({ json }) => {
      const found = await listEvals();
      if (json) printJson({ evals: found });
      else if (found.length > 0) print(evalTable(found));
      else print('No evals. `range-studio run --script FILE --samples N` starts one.');
    });
  evals
    .command('show')
    .description('check an eval, and print its samples and their mean')
    .argument('<eval>', 'an id from `eval list`, an Inspect log or a sealed eval')
    .option('--pub <file>', 'for a sealed eval: the public key that must have signed it')
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .option('--json', 'print JSON')
    .action(async (given, { pub, csv, json }) => {
      if (pub !== undefined && (await requireEval(given)) !== 'sealed') {
        const message =
          'This eval is not sealed, so it has no signature to check against that key.';
        throw new StudioError(
          'invalid-anchor',
          message,
          'Leave out --pub, or name the sealed file.',
        );
      }
      const publicKey = pub === undefined ? undefined : await readKeyFile(pub);
      const key = { publicKey, publicKeyFile: pub, keyConfirmed: pub !== undefined };
      const report = await readEval(given, { ...key, remember: true });
      const { samples, ...summary } = report;
      if (json) process.stdout.write(evalJson(samples, summary));
      else if (csv) process.stdout.write(evalCsv(samples));
      else print(evalGrid(report));
      if (csv) progress(oneLine(report.sentence));
      if (report.result === 'fails') process.exitCode = 1;
    });
  addSeal(evals);
  evals
    .command('stop')
    .description('stop an eval that `run` or the studio is playing; it can be resumed')
    .argument('<eval>', 'an id from `eval list`')
    .option('--json', 'print JSON')
    .action(async (id, { json }) => {
      const stopped = await stopAndWait(id);
      if (json) printJson({ eval: id, stopped });
      else
        print(
          stopped ? `Stopped. To go on: range-studio run --resume ${id}` : `${id} is not running.`,
        );
    });
  evals
    .command('remove')
    .description('remove evals and their records for good, after asking')
    .argument('[eval...]', 'ids from `eval list`')
    .addOption(olderThanOption)
    .option('--yes', 'do not ask')
    .option('--json', 'print JSON')
    .action(async (ids, { olderThan, yes, json }) => {
      const chosen = await chooseEvals(ids, olderThan);
      await sweepAtStart();
      const records = await recordsOfEvals(chosen.map(({ id }) => id));
      const what = `${formatCount(chosen.length, 'eval')} and ${formatCount(records.length, 'record')}`;
      if (chosen.length > 0 && !yes) {
        progress(evalTable(chosen));
        await confirmRemoval(what);
      }
      for (const { id } of chosen) await removeEval(id);
      if (json) printJson({ removed: chosen, records });
      else print(chosen.length > 0 ? `Removed ${what}.` : 'No eval is that old.');
    });
}
