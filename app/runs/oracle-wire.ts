import type { Duplex } from 'node:stream';
import type { Failure } from '../../core/base/errors.ts';
import type { ExitStatus } from '../../core/runtime/channel/channel.ts';

/**
 * Oracle calls carry bulk bytes, which the RPC link can neither hold nor slow down. Each is an HTTP
 * upgrade on the owner's socket: raw input goes one way, and framed output and a result the other.
 */
export const ORACLE_PATH = '/oracle';
export const CALL_HEADER = 'range-studio-call';
export const MAX_CALL_BYTES = 2 ** 22;

export type OracleResult = { status: ExitStatus } | { failure: Failure };

/** The engine's own framing, with a third channel for the result. */
export const FRAME = { stdout: 1, stderr: 2, result: 3 } as const;

export function sendFrame(socket: Duplex, kind: keyof typeof FRAME, bytes: Buffer): Promise<void> {
  const header = Buffer.alloc(8);
  header[0] = FRAME[kind];
  header.writeUInt32BE(bytes.length, 4);
  return new Promise((sent) => socket.write(Buffer.concat([header, bytes]), () => sent()));
}
