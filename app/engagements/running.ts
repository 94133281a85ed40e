import { StudioError } from '../../core/base/errors.ts';
import { sha256 } from '../../core/base/sha256.ts';
import { type Engagement, provisionedClones } from '../../core/engagement/store.ts';
import { type Clone, clonesOf } from '../../core/format/engagement.ts';
import { runLeases } from '../runs/find-run.ts';
import { type RangeOracle, rangeOracle } from '../runs/oracle.ts';

const MAX_PROJECT = 80;

export interface CloneState extends Clone {
  state: 'running' | 'stopped' | 'unprovisioned';
  /** Empty until it is provisioned. */
  image: string;
}

/** The name of a clone's run. Neither part can hold `_`, so no two clones share one. */
export function projectOf(id: string, clone: string): string {
  const name = `${id}__${clone}`;
  return name.length <= MAX_PROJECT
    ? name
    : `${name.slice(0, MAX_PROJECT - 8)}${sha256(name).slice(0, 8)}`;
}

export async function cloneStates({ id, scope, journal }: Engagement): Promise<CloneState[]> {
  const provisioned = provisionedClones(scope, await journal.entries());
  const live = (await runLeases())
    .filter(({ abandoned }) => !abandoned)
    .map(({ project }) => project);
  return clonesOf(scope.manifest).map((clone) => {
    const image = provisioned.find(({ name }) => name === clone.name)?.image ?? '';
    const state = live.includes(projectOf(id, clone.name)) ? 'running' : 'stopped';
    return { ...clone, image, state: image ? state : 'unprovisioned' };
  });
}

/** A provisioned clone, running or not. */
export async function requireClone(engagement: Engagement, name: string): Promise<CloneState> {
  const { id } = engagement;
  const clones = await cloneStates(engagement);
  const clone = clones.find((one) => one.name === name);
  if (!clone) {
    const hint = `Use one of: ${clones.map((one) => one.name).join(', ')}.`;
    throw new StudioError('unknown-clone', `"${id}" has no clone "${name}".`, hint);
  }
  if (clone.state !== 'unprovisioned') return clone;
  const hint = `Run \`range-studio engagement provision ${id}\`.`;
  throw new StudioError('not-provisioned', `"${name}" is not provisioned.`, hint);
}

export async function requireRunning(engagement: Engagement, name: string): Promise<CloneState> {
  const clone = await requireClone(engagement, name);
  if (clone.state === 'running') return clone;
  const hint = `Run \`range-studio clone start ${engagement.id} ${name}\`.`;
  throw new StudioError('clone-not-running', `"${name}" is not running.`, hint);
}

export function cloneOracle({ id }: Engagement, name: string): Promise<RangeOracle> {
  return rangeOracle(projectOf(id, name));
}
