/** How a sealed eval begins, and the names in it. `sealed.ts` has the shapes, which are slow to load. */

/** A gzip header with a comment, and the start of that comment. */
export const HEADER_START = '\x1f\x8b\x08\x10\0\0\0\0\0\xffrange-studio sealed eval\n';
/** The end of the comment, then no data, its checksum and its length. */
export const HEADER_END = '\n\0\x03\0\0\0\0\0\0\0\0\0';
export const MAX_HEADER_BYTES = 64 * 1024;

const MARK_AT = HEADER_START.indexOf('range-studio');

/** By its mark, since names change in transit. Any damage around that is for its signature to show. */
export const hasSealedMark = (head: string): boolean =>
  head.startsWith(HEADER_START.slice(MARK_AT), MARK_AT);

export const SEALED_NAMES = {
  /** All the rest is in this folder. */
  root: 'eval',
  /** Also how a folder is known to have been a sealed eval. */
  note: 'SEALED-EVAL.txt',
  /** One of these three. */
  zippedLog: 'log.eval',
  jsonLog: 'log.json',
  ownLog: 'attempts.json',
  /** The plan and the records, named so that an unpacked log finds them. */
  evidence: 'log.evidence',
  receipts: 'receipts',
};

/** Beside an eval's records. */
export const PLAN_FILE = 'plan.json';
export const MAX_PLAN_BYTES = 128 * 2 ** 20;
