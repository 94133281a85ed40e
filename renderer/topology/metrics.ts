import type { Rule } from '../../core/model/edit/rule-operations.ts';
import { clamp, type Size } from './geometry.ts';
import { type PictureGuest, type PictureSegment, summarize } from './picture.ts';

// All text on the canvas is monospaced, so sizes are known without measuring, here and in exports.
export const NAME_CHARACTER = 13 * 0.6;
export const DETAIL_CHARACTER = 11 * 0.6;

export const CARD: Size = { width: 188, height: 68 };
export const CELL: Size = { width: CARD.width + 12, height: CARD.height + 12 };
export const SEGMENT_PADDING = 12;
export const SEGMENT_HEADER = 50;
export const ROW_HEIGHT = 17;
export const LINKED_HEADER = 42;

const MOST_INTERFACES = 4;
const MOST_RULES = 6;

/** The items that get a row, and how many more there are. */
function fitRows<T>(items: T[], most: number): { shown: T[]; more: number } {
  const shown = items.length > most ? items.slice(0, most - 1) : items;
  return { shown, more: items.length - shown.length };
}

export function ruleEnds({ from, to }: Rule): string {
  return `${from} → ${to}`;
}

export function ruleServices({ services }: Rule): string {
  return summarize(services, 13) || 'nothing';
}

export function segmentDetail({ cidr, mode, serves }: PictureSegment): string {
  return [cidr, mode === 'nat' ? 'NAT' : mode, ...serves].filter(Boolean).join(' · ');
}

/** The rows of a guest that stands between segments: its interfaces, then a router's rules. */
export function linkedCardOf(guest: PictureGuest): Size & {
  interfaces: { shown: PictureGuest['interfaces']; more: number };
  rules: { shown: Rule[]; more: number };
  /** Where the interfaces end. */
  divider: number;
} {
  const interfaces = fitRows(guest.interfaces, MOST_INTERFACES);
  const rules = fitRows(guest.rules, MOST_RULES);
  const interfaceRows = Math.max(1, Math.min(guest.interfaces.length, MOST_INTERFACES));
  const divider = LINKED_HEADER + interfaceRows * ROW_HEIGHT + 5;
  const characters = Math.max(
    0,
    ...interfaces.shown.map(({ network, ip = '' }) => network.length + ip.length + 2),
    ...rules.shown.map((rule) => ruleEnds(rule).length + ruleServices(rule).length + 5),
  );
  const width = clamp(Math.ceil((characters * DETAIL_CHARACTER + 24) / 4) * 4, 200, 340);
  const height = divider + (rules.shown.length + 1) * ROW_HEIGHT + 10;
  return { width, height, interfaces, rules, divider };
}
