import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import { formatBytes, formatCount } from '../../../core/base/quantities.ts';
import {
  listStoredRecords,
  olderThan,
  removableRecords,
  removeStoredRecord,
  type StoredRecord,
} from '../../../core/runtime/recording/stored-records.ts';
import { print, printJson, progress, table } from '../../output/print.ts';
import { agrees } from '../ask.ts';
import { oneLine } from '../verdict-text.ts';

const olderThanOption = new Option(
  '--older-than <days>',
  'only records last written more than this many days ago',
).argParser((text) => {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number of days, such as 30.');
});

const totalBytes = (records: StoredRecord[]): number =>
  records.reduce((sum, { bytes }) => sum + bytes, 0);
const amount = (records: StoredRecord[]): string =>
  `${formatCount(records.length, 'record')} (${formatBytes(totalBytes(records))})`;

function recordTable(records: StoredRecord[]): string {
  const rows = records.map(({ id, state, written, files, bytes }) => [
    oneLine(id),
    state,
    `${new Date(written * 1000).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
    String(files),
    formatBytes(bytes),
  ]);
  return table([['RECORD', 'STATE', 'LAST WRITTEN', 'FILES', 'SIZE'], ...rows]);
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
      const chosen = await removableRecords(ids, days);
      if (chosen.length > 0 && !yes) {
        progress(recordTable(chosen));
        if (!(await agrees(`Remove ${amount(chosen)}? This cannot be undone.`))) {
          const hint = 'Answer yes at a terminal, or pass --yes.';
          throw new StudioError('not-confirmed', 'Nothing was removed.', hint);
        }
      }
      for (const record of chosen) await removeStoredRecord(record);
      if (json) printJson({ removed: chosen, bytes: totalBytes(chosen) });
      else print(chosen.length > 0 ? `Removed ${amount(chosen)}.` : 'No record is that old.');
    });
}
