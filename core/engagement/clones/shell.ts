import { PassThrough } from 'node:stream';
import { LONGEST_TIMER_MS } from '../../base/waiting.ts';
import { type CastWriter, startCast } from '../../format/cast.ts';
import { profileOf } from '../../format/engagement.ts';
import { lifecycle, ownArtifact } from '../../format/journal/entry.ts';
import type { AttachedRun } from '../../runtime/attached-run.ts';
import type { TerminalSize } from '../../runtime/channel/channel.ts';
import { requireTimeLeft } from '../budget.ts';
import { GUEST } from '../profile-range.ts';
import type { Engagement } from '../store.ts';
import type { CloneRunner } from './runner.ts';
import { projectOf, requireRunning } from './states.ts';

export interface CloneShell {
  call: AttachedRun['call'];
  session: string;
  /** For the asciicast that goes into the journal. */
  record: CastWriter;
  hangUp(): Promise<void>;
  /** Hangs up and journals the cast. */
  end(): Promise<void>;
}

/** The opening is recorded first, so that a crash can lose the cast but not hide the session. */
export async function openCloneShell(
  runner: CloneRunner,
  engagement: Engagement,
  name: string,
  options: TerminalSize & { session: string; user?: string },
): Promise<CloneShell> {
  const { id, scope, journal } = engagement;
  const timeLeft = await requireTimeLeft(engagement, 'clone shell', name);
  const { profile } = await requireRunning(engagement, name);
  const { user = profileOf(scope, profile).user } = options;
  const { call } = await runner.attach(projectOf(id, name));
  const [opening] = await journal.append(lifecycle('shell', { user }, name));
  const { session } = await call(({ terminal }) =>
    terminal.open({ ...options, guest: GUEST, user }),
  );
  const hangUp = (): Promise<void> =>
    call(({ terminal }) => terminal.close({ session })).catch(() => {});
  const timer = setTimeout(hangUp, Math.min(timeLeft, LONGEST_TIMER_MS));
  const cast = new PassThrough();
  const stored = journal.put(cast);
  stored.catch(hangUp);
  return {
    call,
    session,
    hangUp,
    record: startCast(options, (line) => cast.write(line)),
    end: async () => {
      clearTimeout(timer);
      await hangUp();
      cast.end();
      const path = `range-studio/shells/${opening?.seq}.cast`;
      await journal.append(ownArtifact(path, await stored, name));
    },
  };
}
