import { StudioError } from '../base/errors.ts';
import type { Manifest } from '../format/engagement.ts';
import { type Entry, lifecycle, timestamp } from '../format/journal/entry.ts';
import { type Engagement, standingProvisions } from './store.ts';

/** The `why` of the journal's entries for what the time limit did. */
export const OUT_OF_TIME = 'out of time';

/** A date and time with its offset, or a time of day: the first after `since`, local unless it ends in Z. */
function killTime(text: string, since: number): number | undefined {
  if (/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(text)) return Date.parse(text) || undefined;
  const [, hours, minutes, utc] = /^([01]?\d|2[0-3]):([0-5]\d) ?(Z|UTC)?$/.exec(text) ?? [];
  if (!hours) return undefined;
  const time = new Date(since);
  time[utc ? 'setUTCHours' : 'setHours'](Number(hours), Number(minutes), 0, 0);
  if (time.getTime() <= since) time.setDate(time.getDate() + 1);
  return time.getTime();
}

/** When work must stop, in Unix milliseconds. The clock starts at provisioning. */
export function deadlineOf({ agent_budget: budget = {} }: Manifest, entries: Entry[]): number {
  const since = Date.parse(standingProvisions(entries)[0]?.ts ?? '');
  if (Number.isNaN(since)) return Infinity;
  const byClock = since + (budget.wall_clock_minutes ?? Infinity) * 60_000;
  return Math.min(byClock, killTime(budget.kill_time ?? '', since) ?? Infinity);
}

/** The keys of this manifest that go into the vault, and that nothing enforces. */
export function onlyRecorded({
  targets,
  agent_budget: budget = {},
  evidence = {},
}: Manifest): string[] {
  const keys = {
    targets,
    'agent_budget.agents': budget.agents,
    'agent_budget.max_spend_usd': budget.max_spend_usd,
    'agent_budget.kill_time': killTime(budget.kill_time ?? '', 0) ? undefined : budget.kill_time,
    'evidence.vault': evidence.vault,
    'evidence.retention_days': evidence.retention_days,
  };
  return Object.entries(keys).flatMap(([key, value]) => (value === undefined ? [] : key));
}

/** The milliseconds left. With none, the attempt is recorded and refused. */
export async function requireTimeLeft(
  { id, scope, journal }: Engagement,
  command: string,
  clone?: string,
): Promise<number> {
  const deadline = deadlineOf(scope.manifest, await journal.entries());
  const left = deadline - Date.now();
  if (left > 0) return left;
  await journal.append(lifecycle('refused', { command, why: OUT_OF_TIME }, clone));
  throw new StudioError(
    'budget-exhausted',
    `The time of "${id}" ran out at ${timestamp(new Date(deadline))}.`,
    'Collect, seal and tear it down; or raise its agent_budget and define it again.',
  );
}
