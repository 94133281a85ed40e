/** The verdict on a journal or vault in plain words, shared by the command line and the studio. */

import { CONVERTED } from '../../base/line-ends.ts';
import { formatCount } from '../../base/quantities.ts';
import {
  type Badges,
  type Signer,
  VAULT_PROBLEMS,
  type VaultProblem,
  type VaultReport,
} from '../report.ts';
import type { BadgeWords } from './record.ts';
import { badgeWords } from './record.ts';

function problemWords({ kind, entry }: VaultProblem): string {
  return VAULT_PROBLEMS[kind] + (entry ? ` (entry ${entry})` : '');
}

const KEY_WORDS: Record<Signer['source'], string> = {
  given: 'the key you gave',
  unconfirmed: 'a key that is not yet confirmed',
  trusted: 'a trusted key',
  vault: 'an unknown key',
};

export function signerWords({ source, name, fingerprint }: Signer): string {
  if (name !== null) return `your trusted key "${name}"`;
  return `${KEY_WORDS[source]} (${fingerprint.slice(0, 12)})`;
}

export function vaultFailure({ format, badges, problems, first_break }: VaultReport): string {
  const subject = `This ${format}`;
  if (problems.some(({ detail }) => detail === CONVERTED))
    return `${subject} is broken: ${CONVERTED}.`;
  if (first_break?.kind === 'timestamp')
    return `${subject}'s timestamp does not hold: ${first_break.detail}.`;
  if (badges.integrity === 'broken') {
    const own =
      problems.find(({ entry, kind }) => entry && kind !== 'not-json') ??
      problems.find(({ entry }) => entry) ??
      problems.find(
        ({ kind }) => kind !== 'signature' && kind !== 'unlisted-file' && kind !== 'head-mismatch',
      );
    const problem = own ?? first_break;
    return `${subject} is broken${problem ? `: ${problemWords(problem)}` : ''}.`;
  }
  if (badges.anchor !== 'mismatch')
    return `${subject} cannot be checked: no key at hand verifies its signature.`;
  const why =
    first_break && first_break.kind !== 'signature'
      ? problemWords(first_break)
      : 'it was not signed by the key you gave';
  return `${subject} does not match its anchor: ${why}.`;
}

/** What can be said for one with no break, before its caveats. */
export function vaultClaim({ format, badges, signer }: VaultReport): string {
  const since = signer
    ? `unchanged since it was signed by ${signerWords(signer)}`
    : 'unchanged up to the hash you gave';
  return `This ${format} is ${badges.anchor === 'anchored' ? since : 'internally consistent'}`;
}

const OWN_WORDS: Record<string, [string, string]> = {
  intact: [
    'The chain replays, every file hashes as recorded, and approvals add up.',
    'Who wrote it. Anyone can rebuild a consistent one.',
  ],
  unchecked: [
    'Its files match its root, but no key at hand verifies the signature.',
    'That the root is the one that was signed.',
  ],
  complete: [
    'A signed root fixes where the journal ends, and every file.',
    "When. Without a timestamp, the times are the signer's own claim.",
  ],
  unsealed: [
    'No signed root closes it. The engagement may still be going.',
    'Where it ends. Entries can be cut or added unseen.',
  ],
  anchored: [
    'A key or hash from outside vouches for where it ends.',
    'That the signer, or the recording machine, was honest.',
  ],
  unanchored: [
    'No key or hash from outside it vouches for all of it.',
    'That this is the original. A key inside it proves nothing.',
  ],
  mismatch: [
    'The outside key or hash does not fit.',
    "Which side is wrong. It may be another engagement's.",
  ],
  unknown: [
    'Nothing in it declares what should have been observed.',
    'That everything was recorded.',
  ],
};

const NOT_WORKED_OUT: [string, string] = [
  'It is not worked out for a vault that is broken.',
  'That everything was recorded.',
];

export function vaultBadgeWords(name: keyof Badges, { format, badges }: VaultReport): BadgeWords {
  const value = badges[name];
  const isHidden = value === 'unknown' && format === 'vault' && badges.integrity === 'broken';
  const own = isHidden ? NOT_WORKED_OUT : OWN_WORDS[value];
  return own ? { shows: own[0], doesNotShow: own[1] } : badgeWords(name, value);
}

/** What a reviewer may still rely on in one that failed. */
export function stillHolds({
  report,
  soundEntries,
}: {
  report: VaultReport;
  soundEntries: number;
}): string {
  const { badges, problems, signer } = report;
  if (badges.anchor === 'mismatch' || (report.format === 'vault' && !signer)) {
    return 'Nothing: no key or hash that you trust vouches for it.';
  }
  const only = (...kinds: string[]): boolean =>
    problems.every(
      ({ kind }) => kind === 'unlisted-file' || kinds.some((one) => kind.startsWith(one)),
    );
  if (only('item-', 'provenance-'))
    return 'The whole journal, and every file that is not named here.';
  if (only('timestamp')) return 'All of it is as it was signed. Nothing shows when that was.';
  if (only('approval-')) return 'Every entry hashes as recorded. What they record is the problem.';
  if (soundEntries === 0) return 'No entry.';
  const traced = report.format === 'vault' ? 'the signature' : 'a seal';
  return `The first ${formatCount(soundEntries, 'entry hashes', 'entries hash')} correctly, though they cannot be traced to ${traced}.`;
}
