/** The chains say nothing of what is inside a chunk, and anyone can write a record. */
import { isDate } from '../base/dates.ts';

export const textOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : '';

/** Unix seconds, of a value that counts `perSecond` to each. */
export function timeOf(value: unknown, perSecond = 1): number | null {
  const wall = typeof value === 'number' && value / perSecond;
  return isDate(wall) ? wall : null;
}
