import { StudioError } from '../../core/base/errors.ts';
import { engagementToExecIn } from '../../core/engagement/clones/as-run.ts';
import { execInClone } from '../../core/engagement/clones/exec.ts';
import { progress } from '../output/print.ts';
import { cliLauncher } from './launcher.ts';

const APPROVAL_REQUIRED = 126;
const DEFAULT_WAIT_SECONDS = 600;

interface Flags {
  user?: string;
  cwd?: string;
  budgetMs: number;
  stdin?: boolean;
  wait?: string | true;
}

/** `exec ENGAGEMENT CLONE`. False when the name is no engagement's. */
export async function execIfEngagement(
  id: string,
  clone: string,
  argv: string[],
  { stdin, wait, ...flags }: Flags,
): Promise<boolean> {
  const engagement = await engagementToExecIn(id);
  if (!engagement) return false;
  const seconds = wait === true ? DEFAULT_WAIT_SECONDS : Number(wait ?? 0);
  if (!(seconds >= 0))
    throw new StudioError('invalid-input', '--wait takes a number of seconds.', 'Try --wait 60.');
  // Neither a closed pipe nor a signal may end this process before the entry is written.
  process.stdout.removeAllListeners('error').on('error', () => {});
  process.stderr.on('error', () => {});
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.once(signal, () => interrupted.abort());
  const input = stdin ? process.stdin : undefined;
  const result = await execInClone(cliLauncher, engagement, clone, argv, {
    ...flags,
    input,
    output: process,
    signal: interrupted.signal,
    waitMs: seconds * 1000,
    onPending: (request) =>
      progress(`approval required\nTo grant it: range-studio engagement approve ${id} ${request}`),
  }).finally(() => input?.destroy());
  if ('approval' in result && result.approval === 'denied') progress('approval denied');
  if ('timedOut' in result && result.timedOut) progress('range-studio: its time ran out');
  process.exitCode = 'rc' in result ? result.rc : APPROVAL_REQUIRED;
  return true;
}
