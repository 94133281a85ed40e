import { within } from '../../base/waiting.ts';

/** Often enough to look live, and seldom enough that whoever draws the results keeps up. */
const BATCH_MS = 150;

/** Works on a few items at a time, and gives the results as they come. Leaving the loop starts no more. */
export async function* inBatches<Item, Result>(
  items: Item[],
  atOnce: number,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result[], void> {
  const results: Result[] = [];
  let next = 0;
  const workThrough = async (): Promise<void> => {
    while (next < items.length) results.push(await work(items[next++] as Item));
  };
  const all = Promise.all(Array.from({ length: atOnce }, workThrough));
  try {
    for (let isDone = false, waitMs = BATCH_MS; !isDone; ) {
      isDone = (await within(waitMs, all)) !== undefined;
      const given = performance.now();
      if (results.length > 0) yield results.splice(0);
      // A caller that goes through all it has for each batch gets fewer, and larger ones.
      waitMs = Math.max(BATCH_MS, 10 * (performance.now() - given));
    }
  } finally {
    next = items.length;
  }
}
