/** A recipe's `after` names recipes that it waits for, on every other guest that has them. */

import { type FailureDetails, StudioError } from '../base/errors.ts';

interface OrderedStep {
  recipe: { name: string; after: string[] };
}

type Guests<Step> = ReadonlyMap<string, { steps: Step[] }>;

export interface Placed<Step> {
  guest: string;
  step: Step;
}

export function awaitedBy<Step extends OrderedStep>(
  guests: Guests<Step>,
  waiter: Placed<Step>,
): Placed<Step>[] {
  const { after } = waiter.step.recipe;
  if (after.length === 0) return [];
  return [...guests]
    .filter(([guest]) => guest !== waiter.guest)
    .flatMap(([guest, { steps }]) =>
      steps.filter(({ recipe }) => after.includes(recipe.name)).map((step) => ({ guest, step })),
    );
}

export function requireNoCycle<Step extends OrderedStep & { where: FailureDetails }>(
  guests: Guests<Step>,
): void {
  const cleared = new Set<Step>();
  function visit(placed: Placed<Step>, waiting: Placed<Step>[]): void {
    const { guest, step } = placed;
    if (cleared.has(step)) return;
    const start = waiting.findIndex((one) => one.step === step);
    if (start >= 0) {
      const circle = [...waiting.slice(start), placed].map(
        (one) => `"${one.step.recipe.name}" on "${one.guest}"`,
      );
      throw new StudioError(
        'recipe-cycle',
        `These recipes would wait for ever: ${circle.join(' waits for ')}.`,
        'Reorder a guest\'s recipes, or take a name out of a recipe\'s "after".',
        { details: step.where },
      );
    }
    const own = guests.get(guest)?.steps ?? [];
    const previous = own[own.indexOf(step) - 1];
    const awaited = [
      ...(previous ? [{ guest, step: previous }] : []),
      ...awaitedBy(guests, placed),
    ];
    for (const other of awaited) visit(other, [...waiting, placed]);
    cleared.add(step);
  }
  for (const [guest, { steps }] of guests) for (const step of steps) visit({ guest, step }, []);
}

/**
 * For each guest, the others that waiting ties it to, directly or not. They are built together,
 * since a recipe may change the guest that it waited for, as a join changes its controller.
 */
export function tiedGuests<Step extends OrderedStep>(guests: Guests<Step>): Map<string, string[]> {
  const groups = new Map([...guests.keys()].map((name) => [name, [name]]));
  for (const [guest, { steps }] of guests) {
    for (const other of steps.flatMap((step) => awaitedBy(guests, { guest, step }))) {
      const merged = new Set([guest, other.guest].flatMap((name) => groups.get(name) ?? []));
      for (const name of merged) groups.set(name, [...merged].sort());
    }
  }
  return new Map([...groups].map(([name, group]) => [name, group.filter((one) => one !== name)]));
}
