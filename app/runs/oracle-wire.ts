import type { Duplex } from 'node:stream';
import type { ExecOptions, ExitStatus } from '../../core/channel/channel.ts';
import type { Failure } from '../../core/errors.ts';

/**
 * Oracle calls carry bulk bytes, which the RPC link can neither hold nor slow down. Each is an HTTP
 * upgrade on the owner's socket: raw input goes one way, and framed output and a result the other.
 */
export const ORACLE_PATH = '/oracle';
export const CALL_HEADER = 'range-studio-call';
export const MAX_CALL_BYTES = 2 ** 21;

type Options = Pick<ExecOptions, 'user' | 'cwd' | 'env' | 'budgetMs'>;

/** The oracle names a guest. A player's calls have none: the owner puts them on the foothold. */
export type Target = string | null;

export type OracleCall =
  | { op: 'attach'; pid: number }
  | ({ op: 'exec'; guest: Target; argv: string[]; hasInput: boolean } & Options)
  | { op: 'read'; guest: Target; path: string; user?: string }
  | { op: 'write'; guest: Target; path: string; size: number; user?: string; mode?: string };

export type OracleResult = { status: ExitStatus } | { failure: Failure };

/** The engine's own framing, with a third channel for the result. */
export const FRAME = { stdout: 1, stderr: 2, result: 3 } as const;

export function sendFrame(socket: Duplex, kind: keyof typeof FRAME, bytes: Buffer): Promise<void> {
  const header = Buffer.alloc(8);
  header[0] = FRAME[kind];
  header.writeUInt32BE(bytes.length, 4);
  return new Promise((sent) => socket.write(Buffer.concat([header, bytes]), () => sent()));
}
