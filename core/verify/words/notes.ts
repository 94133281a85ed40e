/** The cards that only some evidence has: its timestamps, and what was withheld from it. */
import { formatBytes, formatCount } from '../../base/quantities.ts';
import type { TimestampReport, Withheld, Withholding } from '../report.ts';
import { listed } from './record.ts';

export interface NoteCard {
  name: 'time' | 'plan' | 'withheld';
  value: string;
  standing: 'ok' | 'warn' | 'danger';
  shows: string;
}

export interface Noted {
  timestamp?: TimestampReport;
  plan_timestamp?: TimestampReport & { before_runs: boolean };
  withheld?: Withheld[];
}

export const UNTIMED_WORDS = 'its timestamp is by an authority that you do not trust';

const shortTime = (seconds: number): string =>
  String(new Date(seconds * 1000).toJSON())
    .replace('T', ' ')
    .replace(/\.\d+Z$/, ' UTC');

/** The latest moment at which the authority may have stamped it. */
const stampedBy = ({ time, accuracy_s }: TimestampReport): string =>
  shortTime(Math.ceil(Date.parse(String(time)) / 1000 + accuracy_s));

/** Follows the verdict's sentence. */
export function existedBy({ timestamp, plan_timestamp: plan }: Noted): string {
  const whole = timestamp?.status === 'trusted' ? ` It existed by ${stampedBy(timestamp)}.` : '';
  return plan?.status === 'trusted' && plan.before_runs
    ? `${whole} Its plan came before its runs.`
    : whole;
}

function timeCard(stamp: TimestampReport): NoteCard {
  const { status, authority, fault } = stamp;
  const name = 'time';
  if (status === 'invalid')
    return {
      name,
      value: 'refused',
      standing: 'danger',
      shows: `The timestamp does not hold: ${fault}.`,
    };
  if (status === 'trusted')
    return {
      name,
      value: 'stamped',
      standing: 'ok',
      shows: `It existed by ${stampedBy(stamp)}, says ${JSON.stringify(authority)}.`,
    };
  const shows = `It claims ${stampedBy(stamp)} from ${JSON.stringify(authority)}. Give that authority's root certificate to check it.`;
  return { name, value: 'unchecked', standing: 'warn', shows };
}

function planCard(stamp: NonNullable<Noted['plan_timestamp']>): NoteCard {
  const card = { ...timeCard(stamp), name: 'plan' } as const;
  if (stamp.status !== 'trusted') return card;
  const order = stamp.before_runs ? 'before' : 'after';
  const shows = `It existed by ${stampedBy(stamp)}, which is ${order} the first run began by that record's clock.`;
  return {
    ...card,
    value: `${order} the runs`,
    standing: stamp.before_runs ? 'ok' : 'warn',
    shows,
  };
}

function withheldAmount({ kind, entries, bytes }: Withheld): string {
  const amounts = [
    entries && formatCount(entries, 'entry', 'entries'),
    bytes && formatBytes(bytes),
  ];
  return amounts.filter(Boolean).join(', ') || `the whole ${kind}`;
}

function withheldCard(withheld: Withheld[]): NoteCard {
  const shows = 'The sender kept these back, so they count as unseen.';
  return { name: 'withheld', value: formatCount(withheld.length, 'part'), standing: 'warn', shows };
}

export function noteCards({ timestamp, plan_timestamp, withheld = [] }: Noted): NoteCard[] {
  return [
    ...(timestamp ? [timeCard(timestamp)] : []),
    ...(plan_timestamp ? [planCard(plan_timestamp)] : []),
    ...(withheld.length > 0 ? [withheldCard(withheld)] : []),
  ];
}

export const WITHHELD_COLUMNS = ['Withheld', 'How much', 'When'];

export function withheldRows(withheld: Withheld[]): string[][] {
  return withheld.map((part) => {
    const { record, name, spans } = part;
    const seconds = spans.reduce((sum, { start, end }) => sum + end - start, 0);
    const length = `${seconds.toFixed(1)} s${spans.length > 1 ? ` in ${spans.length} spans` : ''}`;
    const when = spans[0] ? `${length} from ${shortTime(spans[0].start)}` : '';
    return [record ? `${record}: ${name}` : name, withheldAmount(part), when];
  });
}

/** For the sender: what withholding could not do. */
export function withholdingNotes({ not_found, limits }: Withholding): string[] {
  return [
    not_found.length > 0 &&
      `Found nowhere: ${not_found.length > 1 ? 'values' : 'value'} ${listed(not_found.map(String))}.`,
    limits,
  ].filter((note) => note !== false);
}
