import { request } from 'node:http';
import type { Duplex, Readable } from 'node:stream';
import { StudioError } from '../../core/base/errors.ts';
import type { OracleCall } from '../../core/run/launch/guest-calls.ts';
import type { GuestAccess, RangeOracle } from '../../core/runtime/attached-run.ts';
import type { ExitStatus, OutputSink } from '../../core/runtime/channel/channel.ts';
import { closed, frameReader } from '../../core/runtime/channel/frames.ts';
import { exec } from '../../core/runtime/channel/operations.ts';
import { findLiveRun, ownerGone, type RunLease } from '../../core/runtime/find-run.ts';
import {
  CALL_HEADER,
  FRAME,
  inputTo,
  MAX_CALL_BYTES,
  ORACLE_PATH,
  type OracleResult,
} from './oracle-wire.ts';

/** Linux starts no program with an argument over 128 KiB. */
const MAX_WORD_BYTES = 120 * 1024;

interface Exchange {
  input?: Uint8Array | Readable;
  signal?: AbortSignal;
  onOutput?: OutputSink;
}

function connect(lease: RunLease, call: OracleCall): Promise<Duplex> {
  const encoded = Buffer.from(JSON.stringify(call)).toString('base64');
  const words =
    call.op === 'exec'
      ? [...call.argv, call.cwd ?? '', ...Object.values(call.env ?? {})]
      : 'path' in call
        ? [call.path]
        : [];
  if (
    encoded.length > MAX_CALL_BYTES / 2 ||
    words.some((word) => Buffer.byteLength(word) > MAX_WORD_BYTES)
  ) {
    throw new StudioError(
      'command-too-long',
      'A command and its environment may take 1.5 MiB, and no one value more than 120 KiB.',
      'Pass the data as input or as a file.',
    );
  }
  const headers = { connection: 'Upgrade', upgrade: 'tcp', [CALL_HEADER]: encoded };
  return new Promise((resolve, reject) => {
    request({ socketPath: lease.socket, path: ORACLE_PATH, headers, agent: false })
      .once('upgrade', (_, socket, head) => {
        socket.unshift(head);
        resolve(socket);
      })
      .once('response', () => reject(ownerGone(lease)))
      .on('error', (error) => reject(ownerGone(lease, error)))
      .end();
  });
}

async function exchange(
  lease: RunLease,
  call: OracleCall,
  { input, signal, onOutput }: Exchange,
): Promise<ExitStatus> {
  signal?.throwIfAborted();
  const socket = await connect(lease, call);
  const hangUp = (): void => void socket.destroy();
  signal?.addEventListener('abort', hangUp);
  const ended = closed(socket);
  const result: Buffer[] = [];
  socket.on(
    'data',
    frameReader((kind, bytes) => {
      if (kind === FRAME.result) return void result.push(bytes);
      const wait = onOutput?.(kind === FRAME.stderr ? 'stderr' : 'stdout', bytes);
      if (wait) void wait.finally(() => socket.resume());
      if (wait) socket.pause();
    }),
  );
  const sent = inputTo(socket);
  if (input instanceof Uint8Array) sent.end(input);
  else input?.pipe(sent);
  await ended;
  if (!(input instanceof Uint8Array)) input?.unpipe(sent);
  signal?.removeEventListener('abort', hangUp);
  signal?.throwIfAborted();
  if (result.length === 0) throw ownerGone(lease);
  const answer = JSON.parse(Buffer.concat(result).toString()) as OracleResult;
  if ('failure' in answer) throw StudioError.from(answer.failure);
  return answer.status;
}

export function guestAccess(
  lease: RunLease,
  target: { guest: string | null; playerOn?: string },
): GuestAccess {
  return {
    run: (argv, { input, signal, ...options }, onOutput) =>
      exchange(
        lease,
        { ...options, op: 'exec', ...target, argv, hasInput: input !== undefined },
        { input, signal, onOutput },
      ),
    readFile: async (path, { signal, ...options } = {}) => {
      const pieces: Buffer[] = [];
      await exchange(
        lease,
        { ...options, op: 'read', ...target, path },
        { signal, onOutput: (_, bytes) => void pieces.push(bytes) },
      );
      return Buffer.concat(pieces);
    },
    writeFile: async (path, content, { signal, ...options } = {}) => {
      const input = Buffer.from(content);
      await exchange(
        lease,
        { ...options, op: 'write', ...target, path, size: input.length },
        { input, signal },
      );
    },
  };
}

/** Attaches to a running range by its project name. The attachment goes into the run's record. */
export async function rangeOracle(project: string): Promise<RangeOracle> {
  const lease = await findLiveRun(project);
  await exchange(lease, { op: 'attach', pid: process.pid }, {});
  return {
    stream: (guest, ...args) => guestAccess(lease, { guest }).run(...args),
    exec: (guest, ...args) => exec(guestAccess(lease, { guest }), ...args),
    readFile: (guest, ...args) => guestAccess(lease, { guest }).readFile(...args),
    writeFile: (guest, ...args) => guestAccess(lease, { guest }).writeFile(...args),
  };
}
