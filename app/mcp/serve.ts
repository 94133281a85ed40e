import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { messageOf } from '../../core/errors.ts';
import { deferred } from '../../core/waiting.ts';
import { printable, progress } from '../cli/output.ts';
import { addHarness, HARNESS_MESSAGE_BYTES } from './harness.ts';
import type { RangeSeat } from './range-seat.ts';
import type { Seat } from './seat.ts';
import { seatServer } from './server.ts';

/** Serves a seat on stdin and stdout until the client leaves. */
export async function serveSeat(seat: Seat, harness?: RangeSeat): Promise<void> {
  const left = deferred();
  const leave = (): void => left.resolve();
  // Neither a closed pipe nor a signal may end this process before the seat is given up.
  process.stdout.removeAllListeners('error').on('error', leave);
  process.stderr.on('error', () => {});
  process.stdin.once('end', leave).once('close', leave);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, leave);

  const limits = harness && { maxBufferSize: HARNESS_MESSAGE_BYTES };
  const transport = new StdioServerTransport(process.stdin, process.stdout, limits);
  const connection = serveStdio(
    () => {
      const server = seatServer(seat);
      if (harness) addHarness(server, harness);
      return server;
    },
    { transport, onerror: (error) => progress(printable(`mcp: ${messageOf(error)}`)) },
  );
  // The transport also closes by itself, on a message over its limit.
  const { onclose } = transport;
  transport.onclose = () => {
    onclose?.();
    leave();
  };
  await left.promise;
  await connection.close();
  process.stdin.destroy();
}
