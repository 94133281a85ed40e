/** Times in ascending order. */
export interface Series {
  readonly length: number;
  get(index: number): number;
}

export function seriesOf(items: { wall: number }[]): Series {
  return { length: items.length, get: (index) => items[index]?.wall ?? 0 };
}

function countWhile(series: Series, holds: (time: number) => boolean): number {
  let low = 0;
  for (let high = series.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (holds(series.get(middle))) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function countUntil(series: Series, wall: number): number {
  return countWhile(series, (time) => time <= wall);
}

export function countBefore(series: Series, wall: number): number {
  return countWhile(series, (time) => time < wall);
}

/** How many fall in each of `bins` equal parts of a range, both ends included. */
export function histogram(series: Series, from: number, to: number, bins: number): number[] {
  let counted = countBefore(series, from);
  return Array.from({ length: bins }, (_, bin) => {
    const before = counted;
    counted = countUntil(series, bin === bins - 1 ? to : from + ((to - from) * (bin + 1)) / bins);
    return counted - before;
  });
}

export interface TimeRange {
  from: number;
  to: number;
}
