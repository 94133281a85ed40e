import { addressBookOf } from '../../../core/model/edit/address-book.ts';
import type { Texts } from '../../../core/model/edit/history.ts';
import { FILE_ROLES, type RangeTexts } from '../../../core/model/edit/operation.ts';
import type { Outline } from '../../../core/model/edit/outline.ts';
import { type PastAddresses, staleMentionFinder } from '../../../core/model/edit/stale-mentions.ts';
import type { Problem } from './problem.ts';

/** Mentions of addresses that nothing has, in the range's own files and in its scripts. */
export function addressProblems(
  outline: Outline,
  past: PastAddresses,
  texts: RangeTexts,
  scripts: Texts,
): Problem[] {
  const find = staleMentionFinder(past, addressBookOf(outline));
  return [
    ...FILE_ROLES.flatMap((role) => find(texts[role], false).map((issue) => ({ ...issue, role }))),
    ...Object.entries(scripts).flatMap(([file, text]) =>
      find(text, file.startsWith('checks/')).map(
        (issue): Problem => ({ ...issue, role: 'script', file }),
      ),
    ),
  ];
}
