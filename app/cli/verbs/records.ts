import { type Command, Option } from '@commander-js/extra-typings';
import { formatBytes, formatCount } from '../../../core/base/quantities.ts';
import { chooseRecords, type RecordChoice, removeRecords } from '../../../core/eval/remove-eval.ts';
import {
  listStoredRecords,
  olderThan,
  type StoredRecord,
} from '../../../core/runtime/recording/stored-records.ts';
import { print, printJson, progress, table } from '../../output/print.ts';
import { confirmRemoval } from '../ask.ts';
import { dayCount } from '../run-options.ts';
import { oneLine } from '../verdict-text.ts';

const olderThanOption = new Option(
  '--older-than <days>',
  'only records last written more than this many days ago',
).argParser(dayCount);

const totalBytes = (records: StoredRecord[]): number =>
  records.reduce((sum, { bytes }) => sum + bytes, 0);
const amount = (records: StoredRecord[]): string =>
  `${formatCount(records.length, 'record')} (${formatBytes(totalBytes(records))})`;

function recordTable(records: StoredRecord[]): string {
  const rows = records.map(({ id, state, written, files, bytes, eval: evalId }) => [
    oneLine(id),
    state,
    `${new Date(written * 1000).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
    String(files),
    formatBytes(bytes),
    evalId ?? '-',
  ]);
  return table([['RECORD', 'STATE', 'LAST WRITTEN', 'FILES', 'SIZE', 'EVAL'], ...rows]);
}

function evalNotes({ kept, emptied, harmed }: RecordChoice): string[] {
  const keepers = [...new Set(kept.map((record) => record.eval))];
  return [
    ...harmed.map(
      (id) => `The eval ${id} needs what is named here, and will not verify without it.`,
    ),
    emptied.length > 0 &&
      `A single run's eval goes with its record: ${formatCount(emptied.length, 'eval')} in all.`,
    kept.length > 0 &&
      `Keeping ${amount(kept)} of ${formatCount(keepers.length, 'eval')}. \`range-studio eval remove\` removes an eval with its records.`,
  ].filter((note) => typeof note === 'string');
}

export function register(program: Command): void {
  const records = program.command('records').description('list and remove stored records');
  records
    .command('list', { isDefault: true })
    .description('the records in the record folder, oldest first')
    .addOption(olderThanOption)
    .option('--json', 'print JSON')
    .action(async ({ olderThan: days, json }) => {
      const found = olderThan(days, await listStoredRecords());
      if (json) printJson({ records: found, bytes: totalBytes(found) });
      else print(found.length > 0 ? `${recordTable(found)}\n\n${amount(found)}` : 'No records.');
    });
  records
    .command('remove')
    .description('remove records for good, after asking')
    .argument('[record...]', 'names from `records list`')
    .addOption(olderThanOption)
    .option('--yes', 'do not ask')
    .option('--json', 'print JSON')
    .action(async (ids, { olderThan: days, yes, json }) => {
      const choice = await chooseRecords(ids, days);
      const { chosen, kept, emptied } = choice;
      const asks = chosen.length > 0 && !yes;
      if (asks) progress(recordTable(chosen));
      for (const note of evalNotes(choice)) progress(note);
      if (asks) await confirmRemoval(amount(chosen));
      await removeRecords(choice);
      if (json)
        printJson({ removed: chosen, bytes: totalBytes(chosen), kept, removed_evals: emptied });
      else if (chosen.length > 0) print(`Removed ${amount(chosen)}.`);
      else print(kept.length > 0 ? 'Nothing was removed.' : 'No record is that old.');
    });
}
