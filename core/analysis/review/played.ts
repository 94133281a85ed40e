/** What a record says was played, and on which guests. */

import { objectLines } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import { chunkKey } from '../../format/record/format.ts';
import type { Source } from '../../format/source.ts';
import { ChallengeLog, type PlayedChallenge } from '../../format/streams/challenge-log.ts';
import { CHALLENGE_STREAM } from '../../format/streams/names.ts';
import { planIn } from '../../format/streams/stages.ts';
import type { GuestKind } from '../../model/plan/types.ts';
import { entriesOf, type RecordCheck } from '../../verify/record/check-record.ts';
import { fileInSource, readBytes } from '../byte-file.ts';
import { LIMITS } from '../limits.ts';

type Writers = RecordCheck['writers'];

export interface RecordedGuest {
  name: string;
  /** Null where the plan does not say. */
  kind: GuestKind | null;
}

async function* linesOf(
  source: Source,
  writers: Writers,
  stream: string,
): AsyncGenerator<{ line: unknown; verified: boolean }> {
  for (const writer of writers) {
    for await (const { entry, verified: wasSound } of entriesOf(source, writer)) {
      if (entry.stream !== stream || entry.kind !== 'chunk') continue;
      const key = chunkKey(writer.files.writer, stream, entry.seq);
      const size = await source.size(key);
      if (size === undefined || size > LIMITS.textBytes) continue;
      const bytes = await readBytes(fileInSource(source, key, size), 0, size);
      // It is read a second time here, and may have changed since it was checked.
      const verified = wasSound && sha256(bytes) === entry.sha256;
      for (const line of objectLines(bytes)) yield { line, verified };
    }
  }
}

async function plannedGuests(source: Source, writers: Writers): Promise<RecordedGuest[]> {
  for await (const { line, verified } of linesOf(source, writers, 'stages')) {
    const plan = verified && planIn(line);
    if (!plan) continue;
    // Before plans gave a kind, every guest was a container.
    return plan.guests.map(({ name, kind = 'container' }) => ({
      name,
      kind: kind === 'vm' || kind === 'container' ? kind : null,
    }));
  }
  return [];
}

/** The challenges come with their scores, but without their plants and submissions. */
export async function readPlayed(
  source: Source,
  writers: Writers,
): Promise<{ challenges: PlayedChallenge[]; guests: RecordedGuest[] }> {
  const log = new ChallengeLog();
  for await (const { line, verified } of linesOf(source, writers, CHALLENGE_STREAM))
    log.take(CHALLENGE_STREAM, line, verified);
  return { challenges: log.played(), guests: await plannedGuests(source, writers) };
}
