import type { Duplex } from 'node:stream';
import { z } from 'zod';
import { StudioError, toFailure } from '../../core/base/errors.ts';
import type { Job } from '../../core/run/job.ts';
import { callSchema, type OracleCall, performCall } from '../../core/run/launch/guest-calls.ts';
import { inputFrom, type OracleResult, sendFrame } from './oracle-wire.ts';

/** An empty frame goes out this often: only a write shows that a caller whose input waits has gone. */
const KEEPALIVE_MS = 500;

function parseCall(header: string): OracleCall {
  const parsed = callSchema.safeParse(JSON.parse(Buffer.from(header, 'base64').toString()));
  if (parsed.success) return parsed.data;
  throw new StudioError('invalid-input', z.prettifyError(parsed.error), 'Correct it and retry.');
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
  const input = inputFrom(socket);
  let result: OracleResult;
  try {
    const status = await performCall(job.running, parseCall(header), {
      input: () => input,
      output: (name, bytes) => sendFrame(socket, name, bytes),
      signal: gone.signal,
    });
    result = { status };
  } catch (error) {
    result = { failure: toFailure(error) };
  }
  clearInterval(keepalive);
  await sendFrame(socket, 'result', Buffer.from(JSON.stringify(result)));
  input.destroy();
  socket.resume().end();
}
