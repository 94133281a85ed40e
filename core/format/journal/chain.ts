import type { Sha256 } from '../record/chain.ts';
import { type Entry, type NewEntry, timestamp, ZERO_HASH } from './entry.ts';
import { canonicalText } from './exact-json.ts';

/** What the `hash` in a line should be. */
export function lineHash(line: string, sha256: Sha256): string {
  return sha256(canonicalText(line, 'hash'));
}

/** Links new entries after `last`, and gives them with their lines. */
export function chainAfter(
  last: Entry | undefined,
  additions: NewEntry[],
  sha256: Sha256,
): { entries: Entry[]; text: string } {
  const entries: Entry[] = [];
  for (const { kind, clone = null, data, items = {} } of additions) {
    const { seq = 0, hash: prev = ZERO_HASH } = entries.at(-1) ?? last ?? {};
    const body = { seq: seq + 1, ts: timestamp(), kind, clone, data, items, prev };
    entries.push({ ...body, hash: lineHash(JSON.stringify(body), sha256) });
  }
  const text = entries.map((entry) => `${canonicalText(JSON.stringify(entry))}\n`).join('');
  return { entries, text };
}
