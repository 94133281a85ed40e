import { StudioError } from '../../base/errors.ts';
import { sha256 } from '../../base/sha256.ts';
import { type Clone, clonesOf } from '../../format/engagement.ts';
import { runLeases } from '../../runtime/find-run.ts';
import {
  type Engagement,
  findEngagement,
  listEngagements,
  provisionedClones,
  requireEngagement,
} from '../store.ts';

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

/** An engagement's id and any of its clones, or clones' names alone if only one engagement has the first. */
export async function chooseClones(first: string, rest: string[]): Promise<[Engagement, string[]]> {
  const namesIn = ({ scope }: Engagement): string[] =>
    clonesOf(scope.manifest).map(({ name }) => name);
  const [owner, other] = (await listEngagements()).filter((one) => namesIn(one).includes(first));
  if (owner && !other && !(await findEngagement(first))) return [owner, [first, ...rest]];
  const engagement = await requireEngagement(first);
  return [engagement, rest.length > 0 ? rest : namesIn(engagement)];
}
