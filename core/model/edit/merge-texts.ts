import { diffArrays } from 'diff';

/** Both sides' changes. The two texts differ only where both sides changed the same lines. */
export interface Merged {
  mine: string;
  theirs: string;
}

type Side = keyof Merged;

/** Puts `lines` in place of the base's lines from `start` up to `end`. */
interface Hunk {
  side: Side;
  start: number;
  end: number;
  lines: string[];
}

/** Comparing costs the square of this. A text that differs in more lines counts as rewritten. */
const MOST_CHANGED_LINES = 4000;

function hunksOf(base: string[], text: string, side: Side): Hunk[] {
  const lines = text.split('\n');
  const parts = diffArrays(base, lines, { maxEditLength: MOST_CHANGED_LINES });
  if (!parts) return [{ side, start: 0, end: base.length, lines }];
  const hunks: Hunk[] = [];
  let position = 0;
  for (const { added, removed, value } of parts) {
    const start = position;
    if (!added) position += value.length;
    if (!added && !removed) continue;
    if (hunks.at(-1)?.end !== start) hunks.push({ side, start, end: start, lines: [] });
    const hunk = hunks.at(-1) as Hunk;
    hunk.end = position;
    if (added) hunk.lines = hunk.lines.concat(value);
  }
  return hunks;
}

/** Hunks that replace some of the same lines, or add lines at the same place. */
function overlapping(hunks: Hunk[]): { start: number; end: number; hunks: Hunk[] }[] {
  const groups: ReturnType<typeof overlapping> = [];
  for (const hunk of hunks.sort((a, b) => a.start - b.start || a.end - b.end)) {
    const last = groups.at(-1);
    if (last && (hunk.start < last.end || hunk.end === last.start)) {
      last.hunks.push(hunk);
      last.end = Math.max(last.end, hunk.end);
    } else groups.push({ start: hunk.start, end: hunk.end, hunks: [hunk] });
  }
  return groups;
}

function patched(base: string[], start: number, end: number, hunks: Hunk[]): string[] {
  let position = start;
  const pieces = hunks.flatMap((hunk) => {
    const kept = base.slice(position, hunk.start);
    position = hunk.end;
    return kept.concat(hunk.lines);
  });
  return pieces.concat(base.slice(position, end));
}

/** Two additions at one place are both kept, unless they begin alike and so are rivals. */
function bothAdditions(mine: string[], theirs: string[]): string[] | undefined {
  if (mine[0] !== theirs[0]) return theirs.concat(mine);
  const [shorter, longer] = mine.length < theirs.length ? [mine, theirs] : [theirs, mine];
  return shorter.every((line, index) => line === longer[index]) ? longer : undefined;
}

/** Merges two texts that were each made from `base`, line by line. */
export function mergeTexts(base: string, mine: string, theirs: string): Merged {
  if (theirs === base || theirs === mine) return { mine, theirs: mine };
  if (mine === base) return { mine: theirs, theirs };
  // A file that is new, emptied or caught half written has no lines to go by.
  if ([base, mine, theirs].includes('')) return { mine, theirs };
  const lines = base.split('\n');
  const groups = overlapping([
    ...hunksOf(lines, mine, 'mine'),
    ...hunksOf(lines, theirs, 'theirs'),
  ]);
  const preferring = (side: Side): string => {
    const chosen = groups.map(({ start, end, hunks }): Hunk => {
      const hunksBy = (one: Side): Hunk[] => hunks.filter((hunk) => hunk.side === one);
      const of = (one: Side): string[] => patched(lines, start, end, hunksBy(one));
      if (hunks.length === 1) return hunks[0] as Hunk;
      const both = start === end ? bothAdditions(of('mine'), of('theirs')) : undefined;
      return { side, start, end, lines: both ?? of(side) };
    });
    return patched(lines, 0, lines.length, chosen).join('\n');
  };
  return { mine: preferring('mine'), theirs: preferring('theirs') };
}

/** The lines in which two merged texts differ, and the number of the first. */
export function clashingLines({ mine, theirs }: Merged): { line: number } & Record<Side, string[]> {
  const lines = mine.split('\n');
  const hunks = hunksOf(lines, theirs, 'theirs');
  return {
    line: (hunks[0]?.start ?? 0) + 1,
    mine: hunks.flatMap(({ start, end }) => lines.slice(start, end)),
    theirs: hunks.flatMap((hunk) => hunk.lines),
  };
}
