import type { Duplex } from 'node:stream';
import { PassThrough } from 'node:stream';
import { z } from 'zod';
import { StudioError, toFailure } from '../../core/base/errors.ts';
import { sha256 } from '../../core/base/sha256.ts';
import type { OracleEvent } from '../../core/format/streams/player.ts';
import type { Job } from '../../core/run/job.ts';
import type { RunningRange } from '../../core/run/running-range.ts';
import type { ExitStatus } from '../../core/runtime/channel/channel.ts';
import { FILE_LIMIT_BYTES, MAX_BUDGET_MS } from '../../core/runtime/channel/channel.ts';
import { readFile, writeFile } from '../../core/runtime/channel/operations.ts';
import type { OracleCall, OracleResult } from './oracle-wire.ts';
import { sendFrame } from './oracle-wire.ts';

const DONE: ExitStatus = { rc: 0, timedOut: false };
/** An empty frame goes out this often: only a write shows that a half-closed caller has gone. */
const KEEPALIVE_MS = 500;

const text = z.string().refine((value) => !value.includes('\0'), 'it may not hold a NUL');
const place = {
  guest: text.nullable(),
  playerOn: text.optional(),
  user: text.optional(),
  cwd: text.optional(),
};
// JSON writes Infinity as null.
const budget = z.union([z.number().min(1).max(MAX_BUDGET_MS), z.null().transform(() => Infinity)]);
const callSchema = z.discriminatedUnion('op', [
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

function parseCall(header: string): OracleCall {
  const parsed = callSchema.safeParse(JSON.parse(Buffer.from(header, 'base64').toString()));
  if (parsed.success) return parsed.data;
  throw new StudioError('invalid-input', z.prettifyError(parsed.error), 'Correct it and retry.');
}

async function performAsPlayer(
  { player }: RunningRange,
  call: Exclude<OracleCall, { op: 'attach' }>,
  socket: Duplex,
  signal: AbortSignal,
): Promise<ExitStatus> {
  const input = (): PassThrough => socket.pipe(new PassThrough());
  const place = { ...call, guest: call.playerOn, signal };
  if (call.op === 'exec') {
    const options = { ...place, input: call.hasInput ? input() : undefined };
    return player.run(call.argv, options, (name, bytes) => sendFrame(socket, name, bytes));
  }
  if (call.op === 'read')
    await sendFrame(socket, 'stdout', await player.readFile(call.path, place));
  else await player.writeFile(call.path, { stream: input(), size: call.size }, place);
  return DONE;
}

async function perform(
  held: RunningRange,
  call: OracleCall,
  socket: Duplex,
  signal: AbortSignal,
): Promise<ExitStatus> {
  const note = (line: OracleEvent): void => held.recorder.note('oracle', line);
  if (call.op === 'attach') {
    note({ event: 'attach', pid: call.pid });
    held.noteOracle();
    return DONE;
  }
  const { guest, user } = call;
  if (guest === null) return performAsPlayer(held, call, socket, signal);
  const channel = held.oracleChannel(guest);
  const input = (): PassThrough => socket.pipe(new PassThrough());
  if (call.op === 'exec') {
    const subject = { guest, user: user ?? 'root', argv: call.argv };
    // Noted before it runs, so that a crash cannot hide a command.
    note({ event: 'exec-start', ...subject });
    const options = { ...call, signal, input: call.hasInput ? input() : undefined };
    const status = await channel.run(call.argv, options, (name, bytes) =>
      sendFrame(socket, name, bytes),
    );
    note({ event: 'exec', ...subject, rc: status.rc, timed_out: status.timedOut });
    return status;
  }
  if (call.op === 'read') {
    const bytes = await readFile(channel, call.path, { ...call, signal });
    note({ event: 'read', guest, path: call.path, size: bytes.length, sha256: sha256(bytes) });
    await sendFrame(socket, 'stdout', bytes);
    return DONE;
  }
  note({ event: 'write', guest, path: call.path, size: call.size });
  await writeFile(channel, call.path, { stream: input(), size: call.size }, { ...call, signal });
  return DONE;
}

/** Answers one oracle call. If the caller goes away, its command is killed. */
export async function serveOracleCall(job: Job, header: string, socket: Duplex): Promise<void> {
  const gone = new AbortController();
  socket.on('error', () => gone.abort()).once('close', () => gone.abort());
  socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n');
  const keepalive = setInterval(
    () => void sendFrame(socket, 'stdout', Buffer.alloc(0)),
    KEEPALIVE_MS,
  );
  let result: OracleResult;
  try {
    result = { status: await perform(job.running, parseCall(header), socket, gone.signal) };
  } catch (error) {
    result = { failure: toFailure(error) };
  }
  clearInterval(keepalive);
  await sendFrame(socket, 'result', Buffer.from(JSON.stringify(result)));
  socket.unpipe().resume().end();
}
