/** Unix seconds between 1970 and the year 9999. Any other number may be one that `Date` cannot write. */
export function isDate(wall: unknown): wall is number {
  return typeof wall === 'number' && wall >= 0 && wall < 253_402_300_800;
}
