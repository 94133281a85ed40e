/** How far an engagement has come, as its journal and its clones tell. */
import { asText, type Entry, eventOf } from '../format/journal/entry.ts';
import { sinceTeardown } from './store.ts';

export type Step =
  'provision' | 'start' | 'connect' | 'work' | 'collect' | 'teardown' | 'seal' | 'open';

export interface Situation {
  entries: Entry[];
  clones: { state: 'running' | 'stopped' | 'unprovisioned' }[];
  /** It declares links, and they are closed. */
  needsConnecting: boolean;
  isOutOfTime: boolean;
}

const isWork = (entry: Entry): boolean =>
  entry.kind === 'exec' || ['exec_start', 'shell'].includes(eventOf(entry));

/** The latest vault, and whether it holds all that has happened. */
export function lastVault(entries: Entry[]): { path: string; is_current: boolean } | null {
  const seal = entries.findLast((entry) => eventOf(entry) === 'seal');
  return seal ? { path: asText(seal.data.vault), is_current: seal === entries.at(-1) } : null;
}

export function nextStep({ entries, clones, needsConnecting, isOutOfTime }: Situation): Step {
  const standing = sinceTeardown(entries);
  const latest = (event: string): number => standing.findLastIndex((one) => eventOf(one) === event);
  if (latest('provision') < 0 && standing.length < entries.length)
    return lastVault(entries)?.is_current ? 'open' : 'seal';
  if (isOutOfTime) return 'teardown';
  if (clones.some(({ state }) => state === 'unprovisioned')) return 'provision';
  const lastWork = standing.findLastIndex(isWork);
  const running = clones.filter(({ state }) => state === 'running');
  if (lastWork >= 0 && (running.length === 0 || latest('collect') > lastWork)) return 'teardown';
  if (lastWork >= 0) return 'collect';
  if (running.length < clones.length) return 'start';
  return needsConnecting ? 'connect' : 'work';
}
