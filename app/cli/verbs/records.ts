import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import { formatBytes, formatCount } from '../../../core/base/quantities.ts';
import {
  listStoredRecords,
  removeStoredRecord,
  type StoredRecord,
} from '../../../core/runtime/recording/stored-records.ts';
import { print, printJson, progress, table } from '../../output/print.ts';
import { agrees } from '../ask.ts';
import { oneLine } from '../verdict-text.ts';

const DAY_SECONDS = 86_400;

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

function olderThan(days: number | undefined, records: StoredRecord[]): StoredRecord[] {
  if (days === undefined) return records;
  return records.filter(({ written }) => written < Date.now() / 1000 - days * DAY_SECONDS);
}

function named(ids: string[], records: StoredRecord[]): StoredRecord[] {
  return [...new Set(ids)].map((id) => {
    const record = records.find((one) => one.id === id);
    if (!record) {
      const hint = 'Use a name that `range-studio records list` shows.';
      throw new StudioError('record-not-found', `There is no record "${id}".`, hint);
    }
    if (record.state !== 'recording') return record;
    const hint =
      'Stop its run with `range-studio down`, or run `range-studio reaper` if it crashed.';
    throw new StudioError('record-in-use', `"${id}" is still being recorded.`, hint);
  });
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
      if (ids.length === 0 && days === undefined) {
        const hint = 'Name them, or pass --older-than DAYS.';
        throw new StudioError('no-records-chosen', 'Say which records to remove.', hint);
      }
      const stored = await listStoredRecords();
      const ended = stored.filter(({ state }) => state !== 'recording');
      const chosen = olderThan(days, ids.length > 0 ? named(ids, stored) : ended);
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
