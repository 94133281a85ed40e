/**
 * A journal has no seal until its vault is made, and any of its hashes would let a guess be tested.
 * So its copy is chained anew, and the vault commits to the original's head under a random salt.
 */
import { randomBytes } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sha256 } from '../../base/sha256.ts';
import { lineHash } from '../../format/journal/chain.ts';
import { asText, type Entry, JOURNAL_FILE, ZERO_HASH } from '../../format/journal/entry.ts';
import { canonicalText } from '../../format/journal/exact-json.ts';
import type { Root } from '../../format/vault/root.ts';
import { folderSource } from '../folder/folder-source.ts';
import { cannotWithhold, type Withholder } from './request.ts';
import type { ValueFinder } from './values.ts';

const MARK = '[withheld]';
/** These say what happened, and the approvals must still add up. */
const KEPT_FIELDS = ['event', 'state', 'origin', 'clone', 'request_id'];

const SEAL_FIELDS = ['chain_head', 'whole_head', 'salt'];

function withoutValues(value: unknown, finder: ValueFinder): unknown {
  const isHeld = finder.isIn(typeof value === 'string' ? value : asText(value));
  return isHeld ? MARK : value;
}

export const commitmentTo = (head: string, salt: string): string => sha256(salt + head);

/** Rewrites the copy in `folder`. The salt goes in the original, which is all that can open the commitment. */
export async function withholdFromJournal(
  folder: string,
  entries: Entry[],
  withholder: Withholder,
): Promise<(NonNullable<Root['withheld']> & { salt: string }) | undefined> {
  const { finder } = withholder;
  const [source, salt] = [folderSource(folder), randomBytes(32).toString('hex')];
  const isInSpan = ({ ts, kind }: Entry): boolean =>
    kind !== 'lifecycle' &&
    kind !== 'approval' &&
    withholder.wantsTime(Date.parse(ts) / 1000, Date.parse(ts) / 1000 + 1);
  const gone = new Set<string>();
  for (const entry of entries) {
    for (const digest of Object.values(entry.items))
      if ((await finder.isInFile(source, `items/${digest}`)) || isInSpan(entry)) gone.add(digest);
  }
  let [prev, changed, text] = [ZERO_HASH, 0, ''];
  for (const entry of entries) {
    const { seq, ts, kind, clone } = entry;
    const items = Object.fromEntries(
      Object.entries(entry.items).filter(([, one]) => !gone.has(one)),
    );
    const fields = Object.entries(entry.data).map(([name, value]) => {
      // Some fields repeat the digest of an item.
      const isGone =
        isInSpan(entry) ||
        [...asText(value).matchAll(/[0-9a-f]{64}/g)].some(([one]) => gone.has(one));
      return [
        name,
        KEPT_FIELDS.includes(name) ? value : isGone ? MARK : withoutValues(value, finder),
      ];
    });
    const data = Object.fromEntries(fields);
    // An earlier sealing's heads, which are of the whole journal.
    if (data.event === 'seal') for (const name of SEAL_FIELDS) delete data[name];
    // A request is named by the digest of its command.
    if (data.request_id) data.request_id = sha256(salt + data.request_id).slice(0, 16);
    const lost = Object.keys(entry.items).filter((name) => !(name in items));
    if (lost.length > 0) data.withheld_items = lost;
    if (lost.length > 0 || fields.some(([, value]) => value === MARK)) changed += 1;
    if (
      finder.isIn(
        [
          kind,
          clone,
          ...Object.keys(data),
          ...KEPT_FIELDS.slice(0, -1).map((name) => data[name]),
        ].join('|'),
      )
    )
      throw cannotWithhold(
        `A value is part of a name in entry ${seq} of the journal.`,
        'Leave that value out.',
      );
    const body = { seq, ts, kind, clone, data, items, prev };
    prev = lineHash(JSON.stringify(body), sha256);
    text += `${canonicalText(JSON.stringify({ ...body, hash: prev }))}\n`;
  }
  if (changed === 0) return undefined;
  for (const digest of gone) await rm(join(folder, 'items', digest), { force: true });
  await rm(join(folder, JOURNAL_FILE));
  await writeFile(join(folder, JOURNAL_FILE), text);
  return { entries: changed, commitment: commitmentTo(entries.at(-1)?.hash ?? '', salt), salt };
}
