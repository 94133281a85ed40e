import { PassThrough, type Readable, type Writable } from 'node:stream';
import { toFailure } from '../../base/errors.ts';
import { waitUntil } from '../../base/waiting.ts';
import { profileOf } from '../../format/engagement.ts';
import { lifecycle, timestamp } from '../../format/journal/entry.ts';
import {
  DEFAULT_BUDGET_MS,
  type ExecOptions,
  type ExitStatus,
} from '../../runtime/channel/channel.ts';
import { claimApproval, findApproval, requestId } from '../approvals.ts';
import { requireTimeLeft } from '../budget.ts';
import { GUEST } from '../profile-range.ts';
import type { Engagement } from '../store.ts';
import { commandLine, isTiered } from '../tiered.ts';
import { passOn } from './pass-on.ts';
import { type CloneRunner, cloneOracle } from './runner.ts';
import { requireRunning } from './states.ts';

export interface CloneExecOptions
  extends Pick<ExecOptions, 'user' | 'cwd' | 'budgetMs' | 'keepsBackground' | 'signal'> {
  input?: Readable;
  output: { stdout: Writable; stderr: Writable };
  /** How long a tiered command waits for a decision. */
  waitMs?: number;
  onPending?(requestId: string): void;
}

export type CloneExecResult = ExitStatus | { approval: 'pending' | 'denied'; request_id: string };

/** Undefined once a grant has been used up for this run of the command. */
async function awaitApproval(
  engagement: Engagement,
  clone: string,
  command: string,
  options: CloneExecOptions,
): Promise<CloneExecResult | undefined> {
  const { journal } = engagement;
  const request_id = requestId(clone, command);
  const until = Date.now() + (options.waitMs ?? 0);
  // Another caller may use the grant first; this one then asks again.
  while (!(await claimApproval(journal, clone, command))) {
    options.onPending?.(request_id);
    const status = async (): Promise<string | undefined> =>
      (await findApproval(journal, request_id))?.status;
    const waiting = { timeoutMs: until - Date.now(), intervalMs: 250, signal: options.signal };
    if (!(await waitUntil(async () => (await status()) !== 'pending', waiting)))
      return { approval: 'pending', request_id };
    if (['denied', 'withdrawn'].includes(String(await status())))
      return { approval: 'denied', request_id };
    await requireRunning(engagement, clone);
  }
  return undefined;
}

/**
 * Runs a command in a clone and records it with its whole output. Its start is recorded first, so
 * that killing this process can lose the output but not hide the command.
 */
export async function execInClone(
  runner: CloneRunner,
  engagement: Engagement,
  name: string,
  argv: string[],
  options: CloneExecOptions,
): Promise<CloneExecResult> {
  const { scope, journal } = engagement;
  const command = commandLine(argv);
  let timeLeft = await requireTimeLeft(engagement, command, name);
  const clone = await requireRunning(engagement, name);
  if (isTiered(scope.tiered, argv)) {
    const refusal = await awaitApproval(engagement, name, command, options);
    if (refusal) return refusal;
    timeLeft = await requireTimeLeft(engagement, command, name);
  }
  const {
    user = profileOf(scope, clone.profile).user,
    cwd,
    keepsBackground,
    input,
    output,
  } = options;
  const budgetMs = Math.ceil(Math.min(options.budgetMs ?? DEFAULT_BUDGET_MS, timeLeft));
  const oracle = await cloneOracle(runner, engagement, name);
  const copies = {
    stdout: new PassThrough(),
    stderr: new PassThrough(),
    ...(input && { stdin: new PassThrough() }),
  };
  const stop = new AbortController();
  options.signal?.addEventListener('abort', () => stop.abort());
  options.signal?.throwIfAborted();
  const [start] = await journal.append(lifecycle('exec_start', { user, command, cwd }, name));
  const stored = Promise.all(
    Object.entries(copies).map(async ([key, copy]) => [key, (await journal.put(copy)).digest]),
  );
  // What cannot be recorded must not go on running.
  stored.catch(() => stop.abort());
  const fed = input?.pipe(new PassThrough());
  if (copies.stdin) input?.pipe(copies.stdin, { end: false });

  const started = timestamp();
  const [outcome] = await Promise.allSettled([
    oracle.stream(
      GUEST,
      argv,
      { user, cwd, budgetMs, keepsBackground, input: fed, signal: stop.signal },
      (stream, bytes) => {
        const waits = [passOn(copies[stream], bytes), passOn(output[stream], bytes)];
        return waits.some(Boolean) ? Promise.all(waits).then(() => {}) : undefined;
      },
    ),
  ]);
  const ended = timestamp();
  input?.unpipe();
  for (const copy of Object.values(copies)) copy.end();
  const status = outcome.status === 'fulfilled' ? outcome.value : undefined;
  const data = {
    user,
    command,
    cwd,
    started,
    ended,
    timed_out: status?.timedOut ?? false,
    start_seq: start?.seq,
    exit_code: status && !status.timedOut ? status.rc : -1,
    error: outcome.status === 'rejected' ? toFailure(outcome.reason).code : undefined,
  };
  await journal.append({
    kind: 'exec',
    clone: name,
    data,
    items: Object.fromEntries(await stored),
  });
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}
