/** Finds text in every sample's commands, outputs, submissions and messages. */
import { StudioError } from '../../base/errors.ts';
import { inBatches } from './in-batches.ts';
import { SampleReaders } from './sample-readers.ts';
import type { Match, SampleRef, SearchHit, SearchProgress } from './types.ts';

const MAX_HITS = 2000;
const MAX_WANTED_CHARACTERS = 1000;

interface Searched {
  sample: SampleRef;
  matches: Match[];
  count: number;
  hasMessages?: boolean;
  isUnread?: boolean;
}

/** A log has the messages of a sample's last attempt only. */
function lastAttempts(samples: SampleRef[]): Map<string, SampleRef> {
  const inOrder = [...samples].sort((one, other) => one.attempt - other.attempt);
  return new Map(inOrder.map((sample) => [`${sample.epoch} ${sample.id}`, sample]));
}

/**
 * `wanted` is plain text, in any case. `logFile` is searched for the samples whose records hold no
 * messages. Each event has the hits since the last, and the totals so far.
 */
export async function* searchEval(
  { samples, logFile }: { samples: SampleRef[]; logFile: string | null },
  wanted: string,
  signal?: AbortSignal,
): AsyncGenerator<SearchProgress, void> {
  if (wanted.trim() === '' || wanted.length > MAX_WANTED_CHARACTERS) {
    const message = `A search is for 1 to ${MAX_WANTED_CHARACTERS} characters.`;
    throw new StudioError('invalid-input', message, 'Type a part of a command or a message.');
  }
  const tried = samples.filter(({ attempt }) => attempt > 0);
  const totals = { searched: 0, total: tried.length, unread: 0, matches: 0 };
  let room = MAX_HITS;
  const hitsOf = (found: Searched[]): SearchHit[] =>
    found.flatMap(({ sample: { id, epoch, attempt, record }, matches, count }) => {
      totals.matches += count;
      const kept = matches.slice(0, room);
      room -= kept.length;
      return kept.map((match) => ({ id, epoch, attempt, record, ...match }));
    });

  const readers = new SampleReaders(signal);
  const searchOne = async (sample: SampleRef): Promise<Searched> => {
    const { record, seals } = sample;
    try {
      if (record === null) return { sample, matches: [], count: 0, isUnread: seals !== null };
      return { sample, ...(await readers.call('searchRecord', { record, seals }, wanted)) };
    } catch {
      signal?.throwIfAborted();
      return { sample, matches: [], count: 0, isUnread: true };
    }
  };
  try {
    const withMessages = new Set<SampleRef>();
    for await (const found of inBatches(tried, readers.appetite, searchOne)) {
      totals.searched += found.length;
      totals.unread += found.filter(({ isUnread }) => isUnread).length;
      for (const { sample, hasMessages } of found) if (hasMessages) withMessages.add(sample);
      yield { hits: hitsOf(found), ...totals, state: 'searching' };
      if (room === 0) break;
    }
    const last = lastAttempts(tried);
    const keys = [...last.values()].flatMap((sample) =>
      withMessages.has(sample) ? [] : { id: sample.id, epoch: sample.epoch },
    );
    const needsLog = logFile !== null && keys.length > 0 && room > 0;
    const logged = needsLog ? await readers.call('searchLog', logFile, keys, wanted, room) : [];
    const hits = hitsOf(
      logged.map(({ id, epoch, ...found }) => ({
        sample: last.get(`${epoch} ${id}`) as SampleRef,
        ...found,
      })),
    );
    yield { hits, ...totals, state: room === 0 ? 'cut-short' : 'finished' };
  } finally {
    await readers.close();
  }
}
