/** The build puts this in place of `core/base/memory-advice.ts`. */

/** A browser does not say. This is about what each one gives a page. */
export const heapBytesLeft = (): number => 2 * 2 ** 30;

export const moreMemoryAdvice = (): string =>
  'use the command line, which can be given more memory';
