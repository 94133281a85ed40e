/** The verdict in plain words, shared by the command line and the studio. */

import { CONVERTED } from '../../base/line-ends.ts';
import type { Coverage } from '../record/coverage/intervals.ts';
import type { Badges, BreakKind, Report } from '../report.ts';

export const BREAK_WORDS: Record<BreakKind, string> = {
  'seal-missing': 'a seal that should be there is missing',
  'seal-digest-mismatch': 'a seal is not the one that the outside digest describes',
  'writer-unbound': 'it has a writer that the outside digests do not name',
  'seal-unparseable': 'a seal cannot be read',
  'seal-writer-mismatch': 'a seal belongs to another writer',
  'part-sequence': 'a manifest part is missing or out of place',
  'manifest-unparseable': 'a manifest part cannot be read',
  'record-sequence': 'an entry was removed or moved',
  chain: 'an entry was edited',
  'chunk-missing': 'a chunk is missing',
  'chunk-size': 'a chunk has changed size',
  'chunk-digest': 'the bytes of a chunk have changed',
  'seal-parts': 'manifest parts were removed or added after sealing',
  'seal-counts': 'the totals in a seal do not match its chains',
  'seal-chain-head': 'a chain does not end where its seal says',
};

export const ANCHOR_BREAKS: readonly string[] = [
  'seal-missing',
  'seal-digest-mismatch',
  'writer-unbound',
];

export const listed = (parts: string[]): string => new Intl.ListFormat('en-GB').format(parts);

const NAMED_STREAMS = 4;

/** What a run usually observes and this one did not, such as "processes (exec/web)". */
export function unobservedWords({ unobserved }: Coverage): string | undefined {
  const streams = unobserved.map(({ stream }) => stream);
  if (streams.length === 0) return undefined;
  const more = streams.length - NAMED_STREAMS;
  const names = listed(more > 1 ? [...streams.slice(0, NAMED_STREAMS), `${more} more`] : streams);
  return streams.every((stream) => stream.startsWith('exec/')) ? `processes (${names})` : names;
}

export function recordFailure({ badges, problems }: Report): string {
  const isBroken = badges.integrity === 'broken';
  const problem = problems.find(({ kind }) => ANCHOR_BREAKS.includes(kind) !== isBroken);
  const opening = isBroken ? 'This record is broken' : 'This record does not match its anchor';
  if (!problem || problem.kind === 'unlisted-file') return `${opening}.`;
  const why = problem.detail === CONVERTED ? CONVERTED : BREAK_WORDS[problem.kind];
  return `${opening}: ${why} (${problem.key}).`;
}

/** What can be said for a record with no break, before its caveats. */
export function recordClaim({ badges: { integrity, anchor } }: Report): string {
  const subject = integrity === 'intact' ? 'This record is' : "This record's manifests are";
  return `${subject} ${anchor === 'anchored' ? 'unchanged since it was sealed' : 'internally consistent'}`;
}

export interface BadgeWords {
  shows: string;
  doesNotShow: string;
}

const words = (shows: string, doesNotShow: string): BadgeWords => ({ shows, doesNotShow });

const BADGE_WORDS: { [Name in keyof Badges]: Record<Badges[Name], BadgeWords> } = {
  integrity: {
    intact: words(
      'Every chunk and every link hashes as recorded.',
      'Who wrote it. Anyone can rebuild a consistent record.',
    ),
    broken: words(
      'Something differs from what was recorded.',
      'Why. A bad copy and tampering look the same.',
    ),
    unchecked: words(
      'The chains replay, but no chunk was read.',
      'That the chunks are present or unchanged.',
    ),
  },
  seal: {
    complete: words(
      'Every writer has a seal that claims a normal finish.',
      'That nothing was lost. A complete record can hold gaps.',
    ),
    incomplete: words(
      'A writer sealed with data undelivered, or stopped badly.',
      'How much was lost. Not every loss leaves a gap.',
    ),
    reaped: words(
      'A recorder died, and what it had stored was sealed later.',
      'Its last seconds, or changes made before that seal.',
    ),
    unsealed: words(
      'A writer has no usable seal. Its run may still be going.',
      'Where it ends. Entries can be cut or added unseen.',
    ),
  },
  anchor: {
    anchored: words(
      'Every seal matches a digest held outside the record.',
      'That the recording machine itself was honest.',
    ),
    unanchored: words(
      'No digest came by another route than the record.',
      'That this is the original, and not a rebuilt copy.',
    ),
    mismatch: words(
      'The seals are not those that the outside digests name.',
      "Which side is wrong. The digests may be another run's.",
    ),
  },
  coverage: {
    full: words(
      'Every declared source proved itself throughout.',
      'Anything about a source that was not declared.',
    ),
    partial: words(
      'Something was lost, or not shown to be observed.',
      'What happened in that time.',
    ),
    unknown: words(
      'No gap was found, and no declaration of what should be here.',
      'That everything was observed.',
    ),
  },
};

export function badgeWords<Name extends keyof Badges>(name: Name, value: Badges[Name]): BadgeWords {
  return BADGE_WORDS[name][value];
}
