/** What a record says was played, and on which guests. */

import { objectLines } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import { chunkKey } from '../../format/record/format.ts';
import { readRange, type Source } from '../../format/source.ts';
import { ChallengeLog, type PlayedChallenge } from '../../format/streams/challenge-log.ts';
import { planIn } from '../../format/streams/stages.ts';
import type { GuestKind, Plan } from '../../model/plan/types.ts';
import { entriesOf } from '../../storage/record/entries.ts';
import type { WriterCheck } from '../../verify/record/writer.ts';
import { LIMITS } from '../limits.ts';

export interface RecordedGuest {
  name: string;
  /** Null where the plan does not say. */
  kind: GuestKind | null;
}

export interface Played {
  /** With their scores, but without their plants and submissions. */
  challenges: PlayedChallenge[];
  /** How each guest ran, by a plan that the chain vouches for. */
  guests: RecordedGuest[];
}

/** Unlike the verifier, it goes on past a break, and marks what it finds there. */
export async function readPlayed(source: Source, writers: WriterCheck[]): Promise<Played> {
  const log = new ChallengeLog();
  let plan: Plan | undefined;
  for (const writer of writers) {
    for await (const { entry, verified: wasSound } of entriesOf(source, writer)) {
      const { stream } = entry;
      const isWanted = stream === 'challenge' || (stream === 'stages' && !plan);
      if (!isWanted || entry.kind !== 'chunk') continue;
      const key = chunkKey(writer.files.writer, stream, entry.seq);
      const size = await source.size(key);
      if (size === undefined || size > LIMITS.textBytes) continue;
      const bytes = await readRange(source, key, 0, size);
      // It may have changed since it was checked.
      const verified = wasSound && sha256(bytes) === entry.sha256;
      for (const line of objectLines(bytes)) {
        if (stream === 'challenge') log.take(stream, line, verified);
        else if (verified) plan ??= planIn(line);
      }
    }
  }
  // Before plans gave a kind, every guest was a container.
  const guests = (plan?.guests ?? []).map(({ name, kind = 'container' }) => ({
    name,
    kind: kind === 'vm' || kind === 'container' ? kind : null,
  }));
  return { challenges: log.played(), guests };
}
