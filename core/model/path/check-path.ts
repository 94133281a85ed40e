/** What has become of a drawn path, in the range as it is now. */

import { formatService } from '../../base/service.ts';
import type { Finding } from '../definition/diagnostics.ts';
import type { AttackPath, DrawnStep } from '../definition/path-schema.ts';
import type { OutlineGoal } from '../edit/challenge-operations.ts';
import { listAt } from '../edit/change.ts';
import { type Outline, textAt } from '../edit/outline.ts';
import type { Plan } from '../plan/types.ts';
import { waysOf } from './draw-step.ts';
import { type Footing, footingOf, specOf, type Taken, withEntries } from './footing.ts';
import { isLocal, isShell, type Step } from './step.ts';

export interface Shortcut {
  /** The guest from which the step can be taken early. */
  from: string;
  /** The first and last of the steps that this skips. */
  skips: [number, number];
}

export interface CheckedStep extends DrawnStep {
  number: number;
  description: string;
  /** Why it cannot be taken. */
  broken?: string;
  shortcut?: Shortcut;
}

export interface PathSetting {
  outline: Outline;
  plan: Plan;
  goals: readonly OutlineGoal[];
  library: readonly Step[];
}

function lackOf({ outline, plan }: PathSetting, step: Step, taken: Taken): string | undefined {
  if (!plan.guests.some(({ name }) => name === taken.from)) return `${taken.from}, which is gone`;
  const closed = waysOf(plan, step, taken).find(({ allowed }) => !allowed);
  if (closed)
    return `${formatService(closed.service)} from ${taken.from} to ${taken.to}, but ${closed.explanation}`;
  const held = listAt(specOf(outline, taken.to), ['provisioning']).map((one) =>
    textAt(one, ['recipe']),
  );
  const missing = step.host.provisioning?.find(({ recipe }) => !held.includes(recipe));
  return missing && `the recipe "${missing.recipe}" on ${taken.to}`;
}

/** The earliest point at which the attacker has all that the step needs, if that skips anything. */
function shortcutTo(
  { outline, plan }: PathSetting,
  earlier: Taken[],
  step: Step,
  to: string,
  footing: Footing,
): Shortcut | undefined {
  const { holds, any } = step.needs;
  const supplier = any
    ? earlier.findIndex(({ entry }) => entry?.gives === holds) + 1
    : footing.supplier;
  const seats = [
    { from: outline.foothold, since: 0 },
    ...earlier.flatMap((one, index) =>
      isShell(one.entry?.gives) ? { from: one.to, since: index + 1 } : [],
    ),
  ].filter(({ from }) => plan.guests.some(({ name }) => name === from));
  const seat = isLocal(step)
    ? { from: to, since: supplier }
    : seats.find(({ from }) => waysOf(plan, step, { from, to }).every(({ allowed }) => allowed));
  const needed = Math.max(supplier, seat?.since ?? earlier.length);
  return seat && needed < earlier.length
    ? { from: seat.from, skips: [needed + 1, earlier.length] }
    : undefined;
}

export function checkPath(path: AttackPath, setting: PathSetting): CheckedStep[] {
  const all = withEntries(path.steps, setting.library);
  return all.map((taken, index) => {
    const { entry, ...drawn } = taken;
    const checked = { ...drawn, number: index + 1, description: entry?.description ?? '' };
    if (!entry) return { ...checked, broken: 'The library has no such step.' };
    const earlier = all.slice(0, index);
    const footing = footingOf(setting.outline, earlier, entry, taken);
    if (typeof footing === 'string') return { ...checked, broken: `It needs ${footing}.` };
    const lack = lackOf(setting, entry, taken);
    if (lack) return { ...checked, broken: `It needs ${lack}.` };
    if (
      !setting.goals.some(({ challenge, id }) => challenge === path.challenge && id === drawn.goal)
    )
      return {
        ...checked,
        broken: `The challenge "${path.challenge}" has lost its goal "${drawn.goal}".`,
      };
    return { ...checked, shortcut: shortcutTo(setting, earlier, entry, drawn.to, footing) };
  });
}

export function describeShortcut({ from, skips: [first, last] }: Shortcut): string {
  return `It can be taken from ${from} without ${first === last ? `step ${first}` : `steps ${first} to ${last}`}.`;
}

/** As warnings about range.studio.yaml. */
export function pathFindings(steps: readonly CheckedStep[]): Finding[] {
  return steps.flatMap(({ number, step, broken, shortcut }): Finding[] => {
    const at = { loc: ['path', 'steps', number - 1, 'step'], severity: 'warning' as const };
    const name = `Step ${number}, ${step},`;
    if (broken)
      return [
        {
          ...at,
          code: 'step-broken',
          message: `${name} is broken. ${broken}`,
          hint: 'Put that back, or remove the step.',
        },
      ];
    if (!shortcut) return [];
    const hint = 'Put its host behind a rule, or use a step that needs what the one before gives.';
    return [
      {
        ...at,
        code: 'step-shortcut',
        message: `${name} has a shortcut. ${describeShortcut(shortcut)}`,
        hint,
      },
    ];
  });
}
