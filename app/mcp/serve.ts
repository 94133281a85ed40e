/**
 * Serves an agent over MCP. A `Seat` is all that it can reach: a foothold (`range-seat.ts`) or some
 * clones (`clone-seat.ts`). `server.ts` makes tools of a seat, and `harness/` adds what an eval needs.
 */

import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { messageOf, toFailure } from '../../core/base/errors.ts';
import type { HarnessAttempt } from '../../core/eval/harness/harness-attempt.ts';
import { printable, progress } from '../output/print.ts';
import type { Client } from './client.ts';
import { addHarness } from './harness/harness.ts';
import { attachedSeat, type BootRequest, bootedSeat, type RangeSeat } from './range-seat.ts';
import type { Seat } from './seat.ts';
import { seatServer } from './server.ts';
import { REPLY_WITHIN_SECONDS, SlowCalls } from './slow-calls.ts';

interface Serving {
  /** In seconds. A harness waits for as long as a call takes. */
  replyWithin?: number;
  harness?: RangeSeat;
  onRequest?(method: string): void;
}

/** Serves a seat until the client leaves. */
export async function serveSeat(seat: Seat, client: Client, serving: Serving = {}): Promise<void> {
  const { harness, onRequest, replyWithin = harness ? Infinity : REPLY_WITHIN_SECONDS } = serving;
  const calls = new SlowCalls(replyWithin * 1000);
  const { transport } = client;
  const { onclose: tellLeft } = transport;
  const connection = serveStdio(
    () => {
      const server = seatServer(seat, calls);
      if (harness) addHarness(server, harness);
      return server;
    },
    { transport, onerror: (error) => progress(printable(`mcp: ${messageOf(error)}`)) },
  );
  const { onclose, onmessage } = transport;
  transport.onmessage = (message) => {
    if ('method' in message && 'id' in message) onRequest?.(message.method);
    onmessage?.(message);
  };
  transport.onclose = () => {
    onclose?.();
    tellLeft?.();
  };
  await client.left;
  await connection.close();
  calls.cancelAll();
}

interface RangeServing {
  client: Client;
  keep?: boolean;
  harness?: boolean;
  attempt?: HarnessAttempt;
  replyWithin?: number;
}

function serveRange(
  seat: RangeSeat,
  { client, harness, replyWithin }: RangeServing,
  onRequest: Serving['onRequest'],
): Promise<void> {
  for (const warning of seat.warnings) progress(`warning: ${warning}`);
  return serveSeat(seat, client, { harness: harness ? seat : undefined, replyWithin, onRequest });
}

/** A client may start a second server only to ask for its version, and that one must boot nothing. */
export async function serveFreshRange(request: BootRequest, options: RangeServing): Promise<void> {
  const [joined, start] = [Promise.withResolvers<void>(), new AbortController()];
  const seat = await bootedSeat(request, {
    ...options,
    launcher: options.client.launcher,
    after: joined.promise,
    signal: start.signal,
  });
  let hasJoined = false;
  seat.ready.catch((error) => {
    if (!start.signal.aborted)
      progress(printable(`The range did not start: ${toFailure(error).message}`));
  });
  await serveRange(seat, options, (method) => {
    hasJoined ||= method !== 'server/discover';
    if (hasJoined) joined.resolve();
  });
  start.abort();
  if (hasJoined) await seat.leave();
}

/** A client that only checks the server's health must not end somebody's run. */
export async function serveRunningRange(run: string, options: RangeServing): Promise<void> {
  const seat = await attachedSeat(run, options);
  let hasPlayed = false;
  await serveRange(seat, options, (method) => {
    hasPlayed ||= method === 'tools/call' || method.startsWith('harness/');
  });
  if (hasPlayed) await seat.leave();
}
