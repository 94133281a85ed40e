import type { Flow } from '../../topology/arrows.ts';
import { type Mark, shorten, summarize } from '../../topology/picture.ts';
import type { Analysis } from '../state/analysis.ts';
import { pivotPaths } from './pivots.ts';
import { reachTableOf } from './reach-table.ts';

export interface Overlay {
  caption: string;
  marks: Map<string, Mark>;
  /** Drawn instead of the rules. */
  flows?: Flow[];
  /** Only the rules that start at one of these nodes are drawn. */
  sources?: Set<string>;
}

/** Whose view the overlay shows: the selected guest's, or else the foothold's. */
export function reachOrigin({ plan }: Analysis, selected: readonly string[]): string | undefined {
  return plan?.guests.find(({ name }) => name === selected[0])?.name ?? plan?.foothold.guest;
}

export function reachOverlay(analysis: Analysis, from: string | undefined): Overlay {
  const { plan } = analysis;
  if (!plan || !from) return { caption: 'Reachability needs a valid range', marks: new Map() };
  const table = reachTableOf(plan);
  const markOf = (to: string): Mark => {
    if (to === from) return { tone: 'info', text: 'from here' };
    const { allowed, summary } = table.between(from, to);
    if (allowed.length === 0) return { tone: 'neutral', text: 'unreachable' };
    const rules = new Set(
      allowed.flatMap(({ rule }) => (typeof rule?.index === 'number' ? rule.index + 1 : [])),
    );
    if (rules.size === 0)
      return { tone: 'ok', text: summary === 'everything' ? 'reached on any port' : summary };
    return { tone: 'ok', text: `${summarize(summary.split(', '), 12)} · rule ${[...rules]}` };
  };
  const { interfaces = [] } = plan.guests.find(({ name }) => name === from) ?? {};
  return {
    caption: `What ${from} can reach`,
    sources: new Set([from, ...interfaces.map(({ network }) => network)]),
    marks: new Map(plan.guests.map(({ name }) => [name, markOf(name)])),
  };
}

export function pivotOverlay({ plan, validation }: Analysis, id: string): Overlay | undefined {
  const paths = plan && validation.range ? pivotPaths(validation.range, plan) : [];
  const { target, hops } = paths.find((path) => path.id === id) ?? {};
  if (!hops) return undefined;
  return {
    caption: `From the foothold to ${target}`,
    marks: new Map(
      hops.map(({ to, note }, index) => [
        to,
        { tone: 'info', text: `hop ${index + 1} ${note.split(',')[0]}` },
      ]),
    ),
    flows: hops.map(({ from, to, service }) => ({
      from,
      to,
      kind: 'hop',
      label: shorten(service, 14),
    })),
  };
}
