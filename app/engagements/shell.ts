import { PassThrough } from 'node:stream';
import { requireTimeLeft } from '../../core/engagement/budget.ts';
import { GUEST } from '../../core/engagement/profile-range.ts';
import type { Engagement } from '../../core/engagement/store.ts';
import { profileOf } from '../../core/format/engagement.ts';
import { lifecycle, ownArtifact } from '../../core/format/journal/entry.ts';
import type { TerminalSize } from '../../core/runtime/channel/channel.ts';
import { withRun } from '../runs/attach.ts';
import { projectOf, requireRunning } from './running.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface CloneShell {
  project: string;
  session: string;
  /** Adds output, or a change of size, to the asciicast that goes into the journal. */
  record(code: 'o' | 'r', data: string): void;
  hangUp(): Promise<void>;
  /** Hangs up and journals the cast. */
  end(): Promise<void>;
}

/** The opening is recorded first, so that a crash can lose the cast but not hide the session. */
export async function openCloneShell(
  engagement: Engagement,
  name: string,
  options: TerminalSize & { session: string; user?: string },
): Promise<CloneShell> {
  const { id, scope, journal } = engagement;
  const timeLeft = await requireTimeLeft(engagement, 'clone shell', name);
  const { profile } = await requireRunning(engagement, name);
  const { user = profileOf(scope, profile).user, cols: width, rows: height } = options;
  const project = projectOf(id, name);
  const [opening] = await journal.append(lifecycle('shell', { user }, name));
  const { session } = await withRun(project, ({ terminal }) =>
    terminal.open({ ...options, guest: GUEST, user }),
  );
  const hangUp = (): Promise<void> =>
    withRun(project, ({ terminal }) => terminal.close({ session })).catch(() => {});
  const timer = setTimeout(hangUp, Math.min(timeLeft, LONGEST_TIMER_MS));
  const started = Date.now();
  const cast = new PassThrough();
  const stored = journal.put(cast);
  stored.catch(hangUp);
  const write = (line: unknown): void => void cast.write(`${JSON.stringify(line)}\n`);
  write({ version: 2, width, height, timestamp: Math.floor(started / 1000) });
  return {
    project,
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
