import type { Box } from './geometry.ts';

/** A segment, or a guest that stands between segments. Placing it sets `x` and `y`. */
export interface Block extends Box {
  neighbours: Block[];
}

/** A block with all that hangs below it. `x` and `y` are from the corner of the branch above. */
interface Branch extends Box {
  block: Block;
  children: Branch[];
  /** How far from the branch's left edge the block's centre is. */
  stem: number;
}

const GAP_ACROSS = 56;
const GAP_DOWN = 52;
/** Up to these widths a row is left whole, whatever that does to the picture's shape. */
const WIDEST_WHOLE_ROW = 1400;
const WIDEST_ROW_OF_ISLANDS = 700;

function widthOf(row: readonly Box[]): number {
  return row.reduce((sum, box) => sum + box.width + GAP_ACROSS, -GAP_ACROSS);
}

/** Sets rows one under another, each from its own left edge, and returns where they end. */
function stack(rows: readonly Box[][], top: number, leftOf: (row: Box[]) => number): number {
  let y = top;
  for (const row of rows) {
    let x = leftOf(row);
    for (const box of row) {
      Object.assign(box, { x, y });
      x += box.width + GAP_ACROSS;
    }
    y += row.reduce((tallest, box) => Math.max(tallest, box.height), 0) + GAP_DOWN;
  }
  return y - GAP_DOWN;
}

/** Splits boxes into rows, of a multiple of `step` each, that together come near to a square. */
function wrap(boxes: readonly Box[], leastWidth: number, step: number): Box[][] {
  const area = boxes.reduce((sum, b) => sum + (b.width + GAP_ACROSS) * (b.height + GAP_DOWN), 0);
  const limit = Math.max(leastWidth, Math.sqrt(area));
  const rows: Box[][] = [];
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

/** Arranges a branch's children under its block, once their own sizes are known. */
function arrange(branch: Branch): void {
  const { block, children } = branch;
  const rows = wrap(children, WIDEST_WHOLE_ROW, 2);
  const [first, last] = [children[0], children.at(-1)];
  const centred = (row: Box[]): number =>
    first && last ? -(first.stem + widthOf(row) - last.width + last.stem) / 2 : 0;
  // Wrapped rows leave an aisle under the block, for the links to the lower ones.
  const besideAisle = (row: Box[]): number =>
    -GAP_ACROSS / 2 - widthOf(row.slice(0, Math.ceil(row.length / 2)));
  branch.height = stack(rows, block.height + GAP_DOWN, rows.length > 1 ? besideAisle : centred);
  branch.stem = children.reduce((most, { x }) => Math.max(most, -x), block.width / 2);
  const right = children.reduce((most, { x, width }) => Math.max(most, x + width), block.width / 2);
  branch.width = branch.stem + right;
  for (const child of children) child.x += branch.stem;
}

/** Lays blocks out as trees by their distance from the first, so that an attack reads downwards. */
export function placeInLayers(blocks: readonly Block[]): void {
  const branches = new Map<Block, Branch>();
  const addBranch = (block: Block): Branch => {
    const branch = { x: 0, y: 0, width: 0, height: 0, stem: 0, block, children: [] };
    branches.set(block, branch);
    return branch;
  };
  const islands: Branch[] = [];
  for (const root of blocks) {
    if (branches.has(root)) continue;
    const island = [addBranch(root)];
    islands.push(...island);
    for (const { block, children } of island) {
      for (const next of block.neighbours) if (!branches.has(next)) children.push(addBranch(next));
      island.push(...children);
    }
    for (const branch of island.reverse()) arrange(branch);
  }
  stack(wrap(islands, WIDEST_ROW_OF_ISLANDS, 1), 0, () => 0);
  for (const { block, children, x, y, stem } of branches.values()) {
    Object.assign(block, { x: Math.round(x + stem - block.width / 2), y });
    for (const child of children) Object.assign(child, { x: child.x + x, y: child.y + y });
  }
}
