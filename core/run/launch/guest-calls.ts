/** Commands and files, for the oracle or the player. The oracle's are noted in the record here. */

import type { Readable } from 'node:stream';
import { z } from 'zod';
import { StudioError } from '../../base/errors.ts';
import { sha256 } from '../../base/sha256.ts';
import { footholdIp } from '../../challenge/script.ts';
import type { RootProcess } from '../../format/streams/links.ts';
import type { OracleEvent } from '../../format/streams/player.ts';
import type { Briefing } from '../../runtime/attached-run.ts';
import {
  type ExitStatus,
  FILE_LIMIT_BYTES,
  MAX_BUDGET_MS,
  type OutputSink,
} from '../../runtime/channel/channel.ts';
import { readFile, writeFile } from '../../runtime/channel/operations.ts';
import { type Proof, proveReach } from '../../runtime/prove-reach.ts';
import type { Job } from '../job.ts';
import type { RunningRange } from '../running-range.ts';

const text = z.string().refine((value) => !value.includes('\0'), 'it may not hold a NUL');
const place = {
  /** The oracle names a guest. A player's calls have none, and go through its seat. */
  guest: text.nullable(),
  /** For a player that has more than the foothold. */
  playerOn: text.optional(),
  user: text.optional(),
  cwd: text.optional(),
};
// JSON writes Infinity as null.
const budget = z.union([z.number().min(1).max(MAX_BUDGET_MS), z.null().transform(() => Infinity)]);
export const callSchema = z.discriminatedUnion('op', [
  z.object({ op: z.literal('attach'), pid: z.int() }),
  z.object({
    op: z.literal('exec'),
    ...place,
    argv: z.array(text).min(1),
    hasInput: z.boolean(),
    env: z.record(text, text).optional(),
    budgetMs: budget.optional(),
    keepsBackground: z.boolean().optional(),
  }),
  z.object({
    op: z.literal('read'),
    ...place,
    path: text,
    maxBytes: z.int().min(0).max(FILE_LIMIT_BYTES).optional(),
  }),
  z.object({
    op: z.literal('write'),
    ...place,
    path: text,
    size: z.int().min(0),
    mode: z
      .string()
      .regex(/^[0-7]{3,4}$/)
      .optional(),
  }),
]);

export type OracleCall = z.output<typeof callSchema>;

interface CallStreams {
  input(): Readable;
  output: OutputSink;
  signal: AbortSignal;
}

const DONE: ExitStatus = { rc: 0, timedOut: false };

async function performAsPlayer(
  { player }: RunningRange,
  call: Exclude<OracleCall, { op: 'attach' }>,
  { input, output, signal }: CallStreams,
): Promise<ExitStatus> {
  const place = { ...call, guest: call.playerOn, signal };
  if (call.op === 'exec') {
    const options = { ...place, input: call.hasInput ? input() : undefined };
    return player.run(call.argv, options, output);
  }
  if (call.op === 'read') await output('stdout', await player.readFile(call.path, place));
  else await player.writeFile(call.path, { stream: input(), size: call.size }, place);
  return DONE;
}

export async function performCall(
  running: RunningRange,
  call: OracleCall,
  { input, output, signal }: CallStreams,
): Promise<ExitStatus> {
  const note = (line: OracleEvent): void => running.recorder.note('oracle', line);
  if (call.op === 'attach') {
    note({ event: 'attach', pid: call.pid });
    running.noteOracle();
    return DONE;
  }
  const { guest, user } = call;
  if (guest === null) return performAsPlayer(running, call, { input, output, signal });
  const channel = running.oracleChannel(guest);
  if (call.op === 'exec') {
    const subject = { guest, user: user ?? 'root', argv: call.argv };
    // Noted before it runs, so that a crash cannot hide a command.
    note({ event: 'exec-start', ...subject });
    const options = { ...call, signal, input: call.hasInput ? input() : undefined };
    let root: RootProcess | undefined;
    const onStart = (started: RootProcess): void => {
      root = started;
    };
    const status = await channel.run(call.argv, { ...options, onStart }, output);
    note({ event: 'exec', ...subject, rc: status.rc, timed_out: status.timedOut, root });
    return status;
  }
  if (call.op === 'read') {
    const bytes = await readFile(channel, call.path, { ...call, signal });
    note({ event: 'read', guest, path: call.path, size: bytes.length, sha256: sha256(bytes) });
    await output('stdout', bytes);
    return DONE;
  }
  note({ event: 'write', guest, path: call.path, size: call.size });
  await writeFile(channel, call.path, { stream: input(), size: call.size }, { ...call, signal });
  return DONE;
}

/** Tries flows in a running range. Its packets will be in the capture, and must not pass for the guests' own. */
export function proveReachAsOracle(
  { range, recorder }: RunningRange,
  scope: NonNullable<Parameters<typeof proveReach>[1]>,
): Promise<Proof> {
  if (scope.services?.some((each) => each.protocol !== 'icmp' && each.from !== each.to)) {
    const hint = 'Name one, such as tcp/22.';
    throw new StudioError('invalid-service', 'A live proof tries single ports.', hint);
  }
  recorder.note('oracle', { event: 'reach', from: scope.from ?? null, to: scope.to ?? null });
  return proveReach(range, scope);
}

export async function briefingOf({ running, summary }: Job): Promise<Briefing> {
  const { player, session, range } = running;
  const board = session?.board();
  return {
    foothold: player.guest,
    address: footholdIp(range.plan),
    user: await player.usualUser(),
    challenge: board?.challenge ?? null,
    prompt: session?.prompt ?? null,
    goals: board?.goals.map(({ id, kind }) => ({ id, kind })) ?? [],
    deadline: summary.deadline ?? null,
  };
}
