import { type Duplex, PassThrough, type Readable, Writable } from 'node:stream';
import type { Failure } from '../../core/base/errors.ts';
import type { ExitStatus } from '../../core/runtime/channel/channel.ts';
import { frameReader } from '../../core/runtime/channel/frames.ts';

/**
 * Oracle calls carry bulk bytes, which the RPC link can neither hold nor slow down. Each is an HTTP
 * upgrade on the owner's socket: input goes one way in frames, and output and a result the other.
 * The end of input is a frame too, since a Windows named pipe cannot be closed one way.
 */
export const ORACLE_PATH = '/oracle';
export const CALL_HEADER = 'range-studio-call';
export const MAX_CALL_BYTES = 2 ** 22;

export type OracleResult = { status: ExitStatus } | { failure: Failure };

/** The engine's own framing, with two more kinds. */
export const FRAME = { stdin: 0, stdout: 1, stderr: 2, result: 3, endOfInput: 4 } as const;

export function sendFrame(
  socket: Duplex,
  kind: keyof typeof FRAME,
  bytes: Uint8Array,
): Promise<void> {
  const header = Buffer.alloc(8);
  header[0] = FRAME[kind];
  header.writeUInt32BE(bytes.length, 4);
  return new Promise((sent) => socket.write(Buffer.concat([header, bytes]), () => sent()));
}

export function inputTo(socket: Duplex): Writable {
  return new Writable({
    write: (bytes: Buffer, _, done) => void sendFrame(socket, 'stdin', bytes).then(() => done()),
    // An empty frame would not be heard.
    final: (done) => void sendFrame(socket, 'endOfInput', Buffer.of(0)).then(() => done()),
  });
}

/** What was written to `inputTo` at the other end. Once it is destroyed, the rest is passed over. */
export function inputFrom(socket: Duplex): Readable {
  const input = new PassThrough();
  const read = frameReader((kind, bytes) => {
    if (!input.writable) return;
    if (kind === FRAME.endOfInput) input.end();
    else if (!input.write(bytes)) socket.pause();
  });
  socket.on('data', read);
  return input.on('drain', () => socket.resume());
}
