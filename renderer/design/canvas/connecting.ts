import { create } from 'zustand';
import { connect } from '../../../core/model/edit/link-operations.ts';
import { addRouter } from '../../../core/model/edit/node-operations.ts';
import type { Operation } from '../../../core/model/edit/operation.ts';
import type { Outline } from '../../../core/model/edit/outline.ts';
import { routersBetween } from '../../../core/model/edit/routes.ts';
import { drawRule, type Rule, routersForRule } from '../../../core/model/edit/rule-operations.ts';
import { centreOf, type Point } from '../../topology/geometry.ts';
import type { Layout } from '../../topology/layout.ts';
import { toast } from '../../ui/index.ts';
import { freeName, pinning } from '../state/canvas-actions.ts';
import { currentOutline, perform } from '../state/editing.ts';
import { select, useDesign } from '../state/store.ts';

/** A line being drawn from a node, and a rule that waits for its services. */
export const useConnecting = create<{
  line?: { from: string; pointer: Point };
  request?: { from: string; to: string };
}>(() => ({}));

function homeOf(outline: Outline, name: string): string | undefined {
  const node = outline.nodes.get(name);
  return node?.role === 'network' ? name : node?.interfaces[0]?.network;
}

/** What a line from one node to another would do: plug a guest in, or ask for a rule. */
export function meaningOfLine(
  outline: Outline,
  from: string,
  to: string,
): { guest: string; network: string } | 'rule' | undefined {
  const [source, target] = [outline.nodes.get(from), outline.nodes.get(to)];
  if (!source || !target || source === target) return undefined;
  for (const [guest, other] of [
    [source, target],
    [target, source],
  ] as const) {
    const network = homeOf(outline, other.name);
    if (guest.role === 'network' || network === undefined) continue;
    const plugsIn =
      guest.role === 'router' ||
      guest.interfaces.length === 0 ||
      (guest === source && other.role === 'network');
    if (plugsIn)
      return guest.interfaces.some((i) => i.network === network)
        ? undefined
        : { guest: guest.name, network };
  }
  return routersBetween(outline, from, to)?.length === 0 || !homeOf(outline, from)
    ? undefined
    : 'rule';
}

/** Whether a line could be a step of the attack path: from a guest to a host, both plugged in. */
export function mayBeStep({ nodes }: Outline, from: string, to: string): boolean {
  const [source, target] = [nodes.get(from), nodes.get(to)];
  if (target?.role !== 'host' || (source?.role !== 'host' && source?.role !== 'attacker'))
    return false;
  return source.interfaces.length > 0 && target.interfaces.length > 0;
}

/** It is one while the path is shown, and wherever the attacker's line could mean nothing else. */
export function isStepLine(outline: Outline, from: string, to: string): boolean {
  if (!mayBeStep(outline, from, to)) return false;
  if (useDesign.getState().panel === 'path') return true;
  return from === outline.foothold && from !== to && !meaningOfLine(outline, from, to);
}

export function finishLine(from: string, to: string): void {
  const meaning = meaningOfLine(currentOutline(), from, to);
  if (isStepLine(currentOutline(), from, to)) useDesign.setState({ stepLine: { from, to } });
  else if (meaning === 'rule') useConnecting.setState({ request: { from, to } });
  else if (meaning) perform(connect(meaning.guest, meaning.network));
  else if (from !== to)
    toast(`${from} and ${to} already share a segment, where no rule applies.`, { tone: 'info' });
}

/** Adds a rule between two nodes, and a router for it if none joins them. */
export function addRuleBetween(layout: Layout, rule: Rule): void {
  const outline = currentOutline();
  const { routers } = routersForRule(outline, rule.from, rule.to);
  const operations: Operation[] = [];
  if (routers.length === 0) {
    const name = freeName('router');
    const networks = [rule.from, rule.to].flatMap((end) => homeOf(outline, end) ?? []);
    routers.push(name);
    operations.push(addRouter(name, networks));
    const [a, b] = networks.flatMap((network) => layout.segments.get(network) ?? []).map(centreOf);
    if (a && b && useDesign.getState().analysis.studio?.positions) {
      operations.push(
        pinning(layout, [[name, { x: (a.x + b.x) / 2 - 110, y: (a.y + b.y) / 2 - 60 }]]),
      );
    }
  }
  if (perform(...operations, drawRule(rule))) select(routers.slice(0, 1));
}
