import { formatCount } from '../../../core/base/quantities.ts';
import { assignment, listAt } from '../../../core/model/edit/change.ts';
import {
  copiedNodes,
  copyNodes,
  pastedNames,
  pasteNodes,
} from '../../../core/model/edit/clipboard.ts';
import type { Texts } from '../../../core/model/edit/history.ts';
import { connect, disconnect } from '../../../core/model/edit/link-operations.ts';
import { moveGuest } from '../../../core/model/edit/move-guest.ts';
import { nextFreeName } from '../../../core/model/edit/next-free.ts';
import {
  addHost,
  addNetwork,
  addRouter,
  deleteNodes,
  placeAttacker,
  renameNode,
} from '../../../core/model/edit/node-operations.ts';
import type { Operation } from '../../../core/model/edit/operation.ts';
import { guestNamed, type Outline } from '../../../core/model/edit/outline.ts';
import { placeNodes } from '../../../core/model/edit/positions.ts';
import { contains, type Point } from '../../topology/geometry.ts';
import { type Layout, nodeAt } from '../../topology/layout.ts';
import { CARD } from '../../topology/metrics.ts';
import { toast } from '../../ui/index.ts';
import { currentOutline, perform, refresh, replaceTexts, undoEdit } from './editing.ts';
import { rangeTexts, select, useDesign } from './store.ts';

export type PartKind = 'segment' | 'host' | 'router' | 'attacker';

export function freeName(stem: string): string {
  return nextFreeName(`${stem}-1`, new Set(currentOutline().nodes.keys()), stem === 'net');
}

/** Placing one node by hand pins the rest where they are, so that nothing else moves. */
export function pinning(layout: Layout, corners: Iterable<[string, Point]>): Operation {
  return placeNodes(
    new Map([...layout.blocks.map((block): [string, Point] => [block.name, block]), ...corners]),
  );
}

function segmentAt(layout: Layout, point: Point | undefined): string | undefined {
  return (
    point && [...layout.segments.values()].findLast((segment) => contains(segment, point))?.name
  );
}

/** Adds a part where it was dropped or, with no point, to the selection. */
export function addPart(layout: Layout, kind: PartKind, point?: Point): void {
  const { names } = useDesign.getState().selection;
  const target = point ? nodeAt(layout, point)?.name : names[0];
  const segments = (
    point ? [segmentAt(layout, point)] : names.map((name) => layout.guests.get(name)?.home ?? name)
  ).filter((name): name is string => layout.segments.has(name ?? ''));
  if (kind === 'attacker') {
    if (!target || layout.guests.get(target)?.guest.role === 'router') {
      toast('Drop the attacker on a segment for an attack box, or on a host to start there.', {
        tone: 'info',
      });
    } else if (perform(placeAttacker(target))) select([currentOutline().foothold]);
    return;
  }
  const name = freeName(kind === 'segment' ? 'net' : kind);
  const networks = [...new Set(segments)];
  const home = point || networks.length > 0 ? networks : [...layout.segments.keys()].slice(0, 1);
  const addition = {
    segment: addNetwork(name),
    host: addHost(name, home),
    router: addRouter(name, networks),
  }[kind];
  const corner = point && { x: point.x - CARD.width / 2, y: point.y - CARD.height / 2 };
  const staysWhereDropped = corner && !(kind === 'host' && networks.length > 0);
  if (perform(addition, ...(staysWhereDropped ? [pinning(layout, [[name, corner]])] : [])))
    select([name]);
}

/** Ends a drag. A guest dropped into another segment is plugged into that one. */
export function moveNodes(
  layout: Layout,
  corners: Map<string, Point>,
  pointer: Point | undefined,
): void {
  const target = segmentAt(layout, pointer);
  const operations: Operation[] = [];
  const placed = new Map<string, Point>();
  for (const [name, corner] of corners) {
    const segment = layout.segments.get(name);
    const { home, guest } = layout.guests.get(name) ?? {};
    if (home && corners.has(home)) continue;
    if (target && home && target !== home) operations.push(moveGuest(name, home, target));
    else if (target && guest?.interfaces.length === 0 && guest.role !== 'router')
      operations.push(connect(name, target));
    else placed.set(name, corner);
    for (const member of segment?.members ?? []) {
      const isSeated = useDesign.getState().analysis.studio?.positions?.[member.name];
      const shift = { x: corner.x - (segment?.x ?? 0), y: corner.y - (segment?.y ?? 0) };
      if (isSeated) placed.set(member.name, { x: member.x + shift.x, y: member.y + shift.y });
    }
  }
  perform(...operations, ...(placed.size > 0 ? [pinning(layout, placed)] : []));
}

export function rename(from: string, to: string): boolean {
  if (from === to) return true;
  if (!perform(renameNode(from, to))) return false;
  select([to]);
  const { range, challenges } = rangeTexts(useDesign.getState());
  const words = `${range}\n${challenges}`.split(/[^\w.-]+|\.(?!\w)/);
  const mentions = words.filter((word) => word === from).length;
  // A generated name appears nowhere else, and a role's name is also a key.
  if (mentions > 0 && from !== 'attacker') {
    toast(
      `References follow. "${from}" still appears ${formatCount(mentions, 'time')} in free text, such as prompts and recipe inputs.`,
      { tone: 'info' },
    );
  }
  return true;
}

function filteringRouters(outline: Outline): string[] {
  return outline.guests
    .filter(({ loc }) => listAt(outline.data, [...loc, 'acl']).length > 0)
    .map(({ name }) => name);
}

/** Losing its last rule turns a router from dropping everything to forwarding everything. */
function performRemoval(operation: Operation): boolean {
  const before = filteringRouters(currentOutline());
  if (!perform(operation)) return false;
  const outline = currentOutline();
  const after = filteringRouters(outline);
  const opened = before.filter((name) => outline.nodes.has(name) && !after.includes(name));
  if (opened.length > 0) {
    toast(`With no rule left, ${opened.join(' and ')} now forwards everything.`, {
      tone: 'warn',
      action: { label: 'Undo', run: undoEdit },
    });
  }
  return true;
}

export function removeRule(router: string, index: number): boolean {
  return performRemoval((outline) => ({
    range: [assignment([...guestNamed(outline, router).loc, 'acl', index], undefined)],
  }));
}

function selectedNames(): string[] {
  const { nodes } = currentOutline();
  return useDesign.getState().selection.names.filter((name) => nodes.has(name));
}

export function deleteSelection(): void {
  const { rule, link } = useDesign.getState().selection;
  const names = selectedNames();
  const [first] = names;
  if (first === undefined) return;
  if (link !== undefined) perform(disconnect(first, link)) && select([first]);
  else if (rule !== undefined) removeRule(first, rule) && select([first]);
  else if (performRemoval(deleteNodes(names))) select([]);
}

/** The selected nodes as YAML. If there is nothing to copy, says why. */
export function copySelection(): string | undefined {
  const { range, studio } = rangeTexts(useDesign.getState());
  const text = copyNodes(range, selectedNames(), studio);
  if (text) return text;
  toast('Select a segment, host or router to copy. A range has only one attack box.', {
    tone: 'info',
  });
}

let lastCut: { text: string; names: string[]; before: Texts; left: Texts } | undefined;

/** Removes exactly the nodes that it returns. */
export function cutSelection(): string | undefined {
  const { rule, link } = useDesign.getState().selection;
  if (rule !== undefined || link !== undefined) {
    toast('Only guests and segments can be cut. Delete removes a rule or a link.', {
      tone: 'info',
    });
    return;
  }
  const text = copySelection();
  const names = copiedNodes(currentOutline(), selectedNames()).map(({ name }) => name);
  const before = useDesign.getState().texts;
  if (!text || !performRemoval(deleteNodes(names))) return;
  select([]);
  lastCut = { text, names, before, left: useDesign.getState().texts };
  return text;
}

export function paste(text: string): void {
  // The clipboard lacks the rules that named the nodes.
  if (lastCut?.text === text.replaceAll('\r', '') && lastCut.left === useDesign.getState().texts) {
    replaceTexts(lastCut.before);
    refresh(true);
    select(lastCut.names);
    return;
  }
  const names = [...pastedNames(currentOutline(), text).values()];
  if (names.length === 0)
    toast('There are no segments, hosts or routers to paste.', { tone: 'info' });
  else if (perform(pasteNodes(text))) select(names);
}

export function duplicateSelection(): void {
  const text = copySelection();
  if (text) paste(text);
}
