/** Moves a guest to another segment, with whatever depended on where it was. */
import { StudioError } from '../../base/errors.ts';
import { validateRange } from '../definition/validate.ts';
import { valueAt } from '../definition/yaml-source.ts';
import { planRange } from '../plan/plan.ts';
import { reach } from '../plan/reach.ts';
import type { Plan } from '../plan/types.ts';
import { addressOf } from './address-book.ts';
import { assignment, type Change, isSame, listAt, matchingLocs, removals } from './change.ts';
import { sharingNetwork } from './container-operations.ts';
import { reconnect } from './link-operations.ts';
import type { Operation } from './operation.ts';
import { guestNamed, networkNamed, type Outline, textAt } from './outline.ts';
import { addingRoutes, pinAddress, type Way, wayBetween } from './routes.ts';
import { addingRule, type Rule, rulesOf, waysFor } from './rule-operations.ts';
import { readSource } from './source.ts';

interface Move {
  /** The guest, and those that share its interfaces. */
  guests: readonly string[];
  from: string;
  to: string;
}

/** The old segment can name only its own guests, so it is given the new address instead. */
function keepNames(outline: Outline, { guests, from, to }: Move): Change[] {
  const [owner = ''] = guests;
  const ip = addressOf(outline, owner, to);
  const dns = [...networkNamed(outline, from).loc, 'dns'];
  const naming = (key: string, isNamed: (item: unknown) => boolean): (string | number)[][] =>
    listAt(outline.data, [...dns, key]).flatMap((item, at) =>
      isNamed(item) ? [[...dns, key, at]] : [],
    );
  const records = naming(
    'records',
    (record) => guests.includes(textAt(record, ['name']) ?? '') && !valueAt(record, ['ip']),
  );
  const servers = naming('authoritative', (name) => guests.includes(String(name)));
  if (!ip || records.length + servers.length === 0) return [];
  const isLast = servers.length === listAt(outline.data, [...dns, 'authoritative']).length;
  const asResolver: Change[] = [
    { op: 'insert', loc: [...dns, 'nameservers'], values: [ip], index: 0 },
    ...removals(isLast ? [[...dns, 'authoritative']] : servers),
  ];
  return [
    ...records.map((loc) => assignment([...loc, 'ip'], ip)),
    ...(servers.length > 0 ? asResolver : []),
    ...pinAddress(outline, guestNamed(outline, owner), to),
  ];
}

function routersOf({ guests }: Outline): string[] {
  return guests.filter(({ role }) => role === 'router').map(({ name }) => name);
}

function rulesNaming(outline: Outline, { guests }: Move): { holder: string; rule: Rule }[] {
  return routersOf(outline).flatMap((holder) =>
    rulesOf(outline, holder)
      .filter(({ from, to }) => guests.includes(from) || guests.includes(to))
      .map((rule) => ({ holder, rule })),
  );
}

function keepRoutes(outline: Outline, move: Move): Change[] {
  const ways = rulesNaming(outline, move).flatMap(({ holder, rule }) =>
    waysFor(outline, rule, [holder]),
  );
  return addingRoutes(outline, ways);
}

function planOf(text: string): Plan | undefined {
  const { range } = validateRange(text);
  try {
    return range && planRange(range);
  } catch (error) {
    // A range that cannot be planned says so among its problems.
    if (error instanceof StudioError) return undefined;
    throw error;
  }
}

/** Whether all that a rule allows gets through. One of a segment's guests stands for it. */
function getsThrough(plan: Plan | undefined, rule: Rule, { guests }: Move): boolean {
  const [from, to] = [rule.from, rule.to].map((end) =>
    plan?.guests.find(
      ({ name, role, interfaces }) =>
        name === end ||
        (role !== 'router' &&
          !guests.includes(name) &&
          interfaces.some(({ network }) => network === end)),
    ),
  );
  if (!plan || !from || !to) return false;
  return rule.services.every((service) => reach(plan, from.name, to.name, service).allowed);
}

/** Repeats a rule in the filtering routers now on its way. An allowance must have worked before. */
function keepRules(textBefore: string, move: Move): Operation {
  return (outline, { range }) => {
    const named = rulesNaming(outline, move).filter(
      ({ rule }) => outline.nodes.has(rule.from) && outline.nodes.has(rule.to),
    );
    const [before, after] = named.length > 0 ? [textBefore, range].map(planOf) : [];
    const held = new Map(routersOf(outline).map((router) => [router, rulesOf(outline, router)]));
    const changes: Change[] = [];
    const ways: Way[] = [];
    for (const { rule } of named) {
      const isBroken = (): boolean =>
        getsThrough(before, rule, move) && !getsThrough(after, rule, move);
      if (rule.action === 'allow' && !isBroken()) continue;
      for (const router of wayBetween(outline, rule.from, rule.to).routers) {
        const rules = held.get(router) ?? [];
        if (rules.length === 0 || rules.some((other) => isSame(other, rule))) continue;
        rules.push(rule);
        changes.push(addingRule(outline, router, rule));
        ways.push(...waysFor(outline, rule, [router]));
      }
    }
    return { range: [...changes, ...addingRoutes(outline, ways)] };
  };
}

function keepProbes(challenges: unknown, { guests, from, to }: Move): Change[] {
  return matchingLocs(challenges, 'challenges.*.goals.*')
    .filter((loc) => guests.includes(textAt(challenges, [...loc, 'host']) ?? ''))
    .filter((loc) => textAt(challenges, [...loc, 'segment']) === from)
    .map((loc) => assignment([...loc, 'segment'], to));
}

export function moveGuest(name: string, from: string, to: string): Operation {
  return (before, texts) => {
    const changes = reconnect(name, from, to)(before, texts);
    if (before.nodes.get(from)?.role !== 'network') return changes;
    const guests = sharingNetwork(readSource(texts.studio).data, name).filter((one) =>
      before.nodes.has(one),
    );
    const move = { guests, from, to };
    return {
      ...changes,
      challenges: keepProbes(readSource(texts.challenges).data, move),
      next: [
        (outline) => ({ range: keepNames(outline, move) }),
        (outline) => ({ range: keepRoutes(outline, move) }),
        keepRules(texts.range, move),
      ],
    };
  };
}
