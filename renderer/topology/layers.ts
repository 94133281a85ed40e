import { type Box, boundsOf, centreOf } from './geometry.ts';

/** A segment, or a guest that stands between segments. Placing it sets `x` and `y`. */
export interface Block extends Box {
  neighbours: Block[];
}

export const GAP_ACROSS = 56;
export const GAP_DOWN = 52;
/** Up to this width a row is left whole, whatever that does to the picture's shape. */
const COMFORTABLE_WIDTH = 1400;

function widthOf(row: readonly Box[]): number {
  return row.reduce((sum, block) => sum + block.width + GAP_ACROSS, -GAP_ACROSS);
}

function heightOf(row: readonly Box[]): number {
  return row.reduce((tallest, block) => Math.max(tallest, block.height), 0);
}

function lineUp(row: readonly Box[], left: number, top: number): void {
  let x = left;
  for (const block of row) {
    Object.assign(block, { x: Math.round(x), y: top });
    x += block.width + GAP_ACROSS;
  }
}

/** Splits boxes into rows that make a block a little wider than it is tall. */
function wrap<T extends Box>(boxes: readonly T[], leastWidth: number, step = 1): T[][] {
  const area = boxes.reduce((sum, b) => sum + (b.width + GAP_ACROSS) * (b.height + GAP_DOWN), 0);
  const limit = Math.max(leastWidth, Math.sqrt(area * 1.5));
  const rows: T[][] = [];
  let used = Infinity;
  for (const box of boxes) {
    if (used + box.width > limit && (rows.at(-1)?.length ?? 0) % step === 0) {
      rows.push([]);
      used = 0;
    }
    rows.at(-1)?.push(box);
    used += box.width + GAP_ACROSS;
  }
  return rows;
}

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / Math.max(1, values.length);
}

/** Centres each block on its wish; blocks that would collide share the difference. */
function placeNearWishes(row: Block[], wishes: Map<Block, number>, top: number): void {
  const leftOf = (run: Block[]): number =>
    mean(run.map((block) => wishes.get(block) ?? 0)) - widthOf(run) / 2;
  const runs: Block[][] = [];
  for (const block of row) {
    let run = [block];
    for (let before = runs.at(-1); before; before = runs.at(-1)) {
      if (leftOf(before) + widthOf(before) + GAP_ACROSS <= leftOf(run)) break;
      run = [...(runs.pop() ?? []), ...run];
    }
    runs.push(run);
  }
  for (const run of runs) lineUp(run, leftOf(run), top);
}

/** Places one layer under those already placed, and returns where the next may start. */
function placeLayer(layer: Block[], placed: Set<Block>, top: number): number {
  const wishes = new Map(
    layer.map((block) => {
      const above = block.neighbours.filter((other) => placed.has(other));
      return [block, mean(above.map((other) => centreOf(other).x))];
    }),
  );
  layer.sort((a, b) => (wishes.get(a) ?? 0) - (wishes.get(b) ?? 0));
  const rows = wrap(layer, COMFORTABLE_WIDTH, 2);
  if (rows.length === 1) {
    placeNearWishes(layer, wishes, top);
    return top + heightOf(layer) + GAP_DOWN;
  }
  // Wrapped rows leave an aisle down the middle, for the links to the lower ones.
  const aisle = mean([...wishes.values()]);
  let y = top;
  for (const row of rows) {
    const left = row.slice(0, Math.ceil(row.length / 2));
    lineUp(row, aisle - GAP_ACROSS / 2 - widthOf(left), y);
    y += heightOf(row) + GAP_DOWN;
  }
  return y;
}

function placeIsland(root: Block, placed: Set<Block>): Block[] {
  const island: Block[] = [];
  let top = 0;
  for (let layer = [root]; layer.length > 0; ) {
    top = placeLayer(layer, placed, top);
    for (const block of layer) placed.add(block);
    island.push(...layer);
    layer = [...new Set(layer.flatMap((block) => block.neighbours))].filter((b) => !placed.has(b));
  }
  return island;
}

/** Lays blocks out in layers by their distance from the first, so that an attack reads downwards. */
export function placeInLayers(blocks: readonly Block[]): void {
  const placed = new Set<Block>();
  const islands: (Box & { blocks: Block[]; origin: Box })[] = [];
  for (const root of blocks) {
    if (placed.has(root)) continue;
    const island = placeIsland(root, placed);
    const origin = boundsOf(island);
    islands.push({ ...origin, origin, blocks: island });
  }
  let top = 0;
  for (const row of wrap(islands, 700)) {
    lineUp(row, 0, top);
    top += heightOf(row) + GAP_DOWN;
  }
  for (const { x, y, origin, blocks: members } of islands) {
    for (const block of members) {
      block.x += x - origin.x;
      block.y += y - origin.y;
    }
  }
}
