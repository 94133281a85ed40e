/** Whether a step's needs are met at a point of the path, and by which earlier steps. */

import { type DomainRole, domainRoleAmong } from '../definition/domain.ts';
import type { DrawnStep } from '../definition/path-schema.ts';
import { valueAt } from '../definition/yaml-source.ts';
import { listAt } from '../edit/change.ts';
import { type Outline, textAt } from '../edit/outline.ts';
import { HOLDINGS, isLocal, isShell, type Step } from './step.ts';

/** A drawn step with its entry in the library, which may have been removed since. */
export interface Taken extends DrawnStep {
  entry: Step | undefined;
}

export interface Ends {
  from: string;
  to: string;
}

/** Steps are counted from 1, and 0 is the start. */
export interface Footing {
  /** The step that gave the shell in which this one is taken. */
  seat: number;
  /** The step that gave what this one must hold. */
  supplier: number;
}

export function withEntries(steps: readonly DrawnStep[], library: readonly Step[]): Taken[] {
  return steps.map((drawn) => ({
    ...drawn,
    entry: library.find(({ name }) => name === drawn.step),
  }));
}

export function specOf(outline: Outline, guest: string): unknown {
  const node = outline.nodes.get(guest);
  return node && valueAt(outline.data, node.loc);
}

export function domainRoleIn(outline: Outline, guest: string): DomainRole | undefined {
  const steps = listAt(specOf(outline, guest), ['provisioning']);
  return domainRoleAmong(steps.map((step) => textAt(step, ['recipe'])));
}

export function seatOn(
  outline: Outline,
  earlier: readonly Taken[],
  guest: string,
): number | undefined {
  const seat = earlier.findLastIndex(({ to, entry }) => to === guest && isShell(entry?.gives)) + 1;
  return seat > 0 || guest === outline.foothold ? seat : undefined;
}

function unfitHost(outline: Outline, { needs, host }: Step, to: string): string | undefined {
  const spec = specOf(outline, to);
  if (outline.nodes.get(to)?.role !== 'host') return `a host, and the range has none called ${to}`;
  if (textAt(spec, ['os', 'type']) !== 'linux' || valueAt(spec, ['opaque']))
    return `a Linux host that recipes can change, which ${to} is not`;
  if (needs.host && domainRoleIn(outline, to) !== needs.host)
    return `${to} to be a domain ${needs.host}`;
  const declared = listAt(spec, ['services']);
  for (const { name, port } of host.services ?? []) {
    const held = valueAt(
      declared.find((one) => textAt(one, ['name']) === name),
      ['port'],
    );
    if (held !== undefined && held !== port)
      return `${name} on port ${port}, and ${to} has it on ${held}`;
  }
  return undefined;
}

/** Its footing, or the first need that is unmet, worded to follow "It needs". Rules are not looked at. */
export function footingOf(
  outline: Outline,
  earlier: readonly Taken[],
  step: Step,
  { from, to }: Ends,
): Footing | string {
  const unfit = unfitHost(outline, step, to);
  if (unfit) return unfit;
  const { holds } = step.needs;
  const supplies = (taken: Taken): boolean =>
    holds !== undefined && taken.entry?.gives === holds && (!isShell(holds) || taken.to === to);
  const supplier = earlier.findLastIndex(supplies) + 1;
  if (holds && supplier === 0)
    return `${HOLDINGS[holds]}${isShell(holds) ? ` on ${to}` : ''}, which no earlier step gives`;
  if (isLocal(step)) return { seat: supplier, supplier };
  if (from === to || to === outline.foothold) return `another guest than ${to} to be taken from`;
  const seat = seatOn(outline, earlier, from);
  return seat === undefined
    ? `a shell on ${from}, which no earlier step gives`
    : { seat, supplier };
}
