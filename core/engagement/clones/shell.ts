import { PassThrough } from 'node:stream';
import { profileOf } from '../../format/engagement.ts';
import { lifecycle, ownArtifact } from '../../format/journal/entry.ts';
import type { AttachedRun } from '../../runtime/attached-run.ts';
import type { TerminalSize } from '../../runtime/channel/channel.ts';
import { requireTimeLeft } from '../budget.ts';
import { GUEST } from '../profile-range.ts';
import type { Engagement } from '../store.ts';
import type { CloneRunner } from './runner.ts';
import { projectOf, requireRunning } from './states.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface CloneShell {
  call: AttachedRun['call'];
  session: string;
  /** Adds output, or a change of size, to the asciicast that goes into the journal. */
  record(code: 'o' | 'r', data: string): void;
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
  const { user = profileOf(scope, profile).user, cols: width, rows: height } = options;
  const { call } = await runner.attach(projectOf(id, name));
  const [opening] = await journal.append(lifecycle('shell', { user }, name));
  const { session } = await call(({ terminal }) =>
    terminal.open({ ...options, guest: GUEST, user }),
  );
  const hangUp = (): Promise<void> =>
    call(({ terminal }) => terminal.close({ session })).catch(() => {});
  const timer = setTimeout(hangUp, Math.min(timeLeft, LONGEST_TIMER_MS));
  const started = Date.now();
  const cast = new PassThrough();
  const stored = journal.put(cast);
  stored.catch(hangUp);
  const write = (line: unknown): void => void cast.write(`${JSON.stringify(line)}\n`);
  write({ version: 2, width, height, timestamp: Math.floor(started / 1000) });
  return {
    call,
    session,
    hangUp,
    record: (code, data) => write([(Date.now() - started) / 1000, code, data]),
    end: async () => {
      clearTimeout(timer);
      await hangUp();
      cast.end();
      const path = `range-studio/shells/${opening?.seq}.cast`;
      await journal.append(ownArtifact(path, await stored, name));
    },
  };
}
