import { valueAt } from '../definition/yaml-source.ts';
import { type Change, listAt } from './change.ts';
import type { Operation } from './operation.ts';
import { guestNamed, type Outline, textAt } from './outline.ts';
import { addingRoutes, routersBetween, type Way, wayBetween, wayFromRouter } from './routes.ts';

export interface Rule {
  from: string;
  to: string;
  action: 'allow' | 'deny';
  services: string[];
}

export function ruleOf(written: unknown): Rule {
  const action = valueAt(written, ['deny']) === undefined ? 'allow' : 'deny';
  return {
    from: textAt(written, ['from']) ?? '',
    to: textAt(written, ['to']) ?? '',
    action,
    services: listAt(written, [action]).map(String),
  };
}

export function rulesOf(outline: Outline, router: string): Rule[] {
  return listAt(outline.data, [...guestNamed(outline, router).loc, 'acl']).map(ruleOf);
}

/** A denial goes first, or an earlier allowance would hide it; an allowance goes last. */
export function addingRule(
  outline: Outline,
  router: string,
  { from, to, action, services }: Rule,
): Change {
  const loc = [...guestNamed(outline, router).loc, 'acl'];
  const values = [{ from, to, [action]: services }];
  return { op: 'insert', loc, values, ...(action === 'deny' && { index: 0 }) };
}

export function addRule(router: string, rule: Rule): Operation {
  return (outline) => ({ range: [addingRule(outline, router, rule)] });
}

/** Requests and replies must find their way, and each router that holds the rule must know both ends. */
export function waysFor(outline: Outline, { from, to }: Rule, holders: readonly string[]): Way[] {
  const ends = [from, to].filter((end) => outline.nodes.has(end));
  return [
    ...(ends.length === 2 ? [wayBetween(outline, from, to), wayBetween(outline, to, from)] : []),
    ...holders.flatMap((name) =>
      ends.map((end) => wayFromRouter(outline, guestNamed(outline, name), end)),
    ),
  ];
}

/** Those on the way that already filter must all pass it. If none does, the first starts to. */
export function routersForRule(
  outline: Outline,
  from: string,
  to: string,
): { routers: string[]; isFirstRule: boolean } {
  const filters = (name: string): boolean => rulesOf(outline, name).length > 0;
  const shortest = routersBetween(outline, from, to) ?? [];
  const isFirstRule = !shortest.some(filters);
  const passed = [...wayBetween(outline, from, to).routers, ...shortest].filter(filters);
  const routers = new Set([...(isFirstRule ? shortest.slice(0, 1) : []), ...passed]);
  return { routers: [...routers], isFirstRule };
}

/** Adds a rule between two nodes to each router that needs it, with the routes that it needs. */
export function drawRule(rule: Rule): Operation {
  return (outline) => {
    const { routers } = routersForRule(outline, rule.from, rule.to);
    const rules = routers.map((router) => addingRule(outline, router, rule));
    return { range: [...rules, ...addingRoutes(outline, waysFor(outline, rule, routers))] };
  };
}
