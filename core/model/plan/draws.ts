import type { Range } from '../definition/schema.ts';
import { drawBounds, type Variable } from '../definition/variables.ts';
import { sha256Hex } from './digest.ts';

function draw(variable: Variable, seed: string): string | number {
  // The remainder of 256 bits has no bias that any number of runs could show.
  const below = (count: bigint): bigint => BigInt(`0x${sha256Hex(seed)}`) % count;
  const bounds = drawBounds(variable);
  if (!bounds) {
    const others = [...new Set(variable.choices)].filter((choice) => choice !== variable.default);
    return others[Number(below(BigInt(others.length)))] as string;
  }
  const [low, high, avoided] = [BigInt(bounds[0]), BigInt(bounds[1]), BigInt(variable.default)];
  const skips = low <= avoided && avoided <= high;
  const value = low + below(high - low + (skips ? 0n : 1n));
  return Number(skips && value >= avoided ? value + 1n : value);
}

/**
 * One run's value for each `draw: boot` variable: uniform, and never the default. A value depends
 * only on the seed and its own variable, so adding a variable changes no other.
 */
export function drawVariables(
  range: Range,
  seed: string | number,
): Record<string, string | number> {
  const drawn = Object.entries(range.variables).filter(([, variable]) => variable.draw);
  return Object.fromEntries(
    drawn.map(([name, variable]) => [name, draw(variable, `${seed}:${name}`)]),
  );
}
