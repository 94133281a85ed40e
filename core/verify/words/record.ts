/** The verdict in plain words, shared by the command line and the studio. */

import type { Coverage } from '../record/coverage/intervals.ts';
import type { Badges, Report } from '../report.ts';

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
      'The seals are not those that the binding names.',
      "Which side is wrong. The binding may be another run's.",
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
