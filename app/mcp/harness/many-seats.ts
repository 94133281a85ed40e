/**
 * Several clients on one stdio, with their runs in this process. A server and an owner for each
 * sample would cost an eval a second of processor and 200 MB more.
 *
 * Everything is a notification that names its `seat`. The harness sends `seat/open` with the `args`
 * of `mcp`, and `seat/close`. Both sides send `seat/message`. The last is `seat/closed`, with any `failure`.
 */
import { PassThrough } from 'node:stream';
import type { Transport } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { messageOf, toFailure } from '../../../core/base/errors.ts';
import { stopOwnedRuns } from '../../../core/run/launch/owned-runs.ts';
import { awaitRemovals } from '../../../core/run/lost-engine.ts';
import { printable, progress } from '../../output/print.ts';
import { inProcessLauncher } from '../../runs/attach.ts';
import { type Client, clientOnStdio, ENDING_SIGNALS } from '../client.ts';
import { HARNESS_MESSAGE_BYTES } from './harness.ts';

const seat = z.number();
const notification = z.discriminatedUnion('method', [
  z.object({
    method: z.literal('seat/open'),
    params: z.object({ seat, args: z.array(z.string()) }),
  }),
  z.object({
    method: z.literal('seat/message'),
    params: z.object({ seat, message: z.looseObject({}) }),
  }),
  z.object({ method: z.literal('seat/close'), params: z.object({ seat }) }),
]);

/** The inbox holds what comes before the seat is served. */
function clientOn(inbox: PassThrough, send: Transport['send']): Client {
  const transport: Transport = {
    send,
    start: async () => void inbox.on('data', (message) => transport.onmessage?.(message)),
    close: async () => {},
  };
  const left = new Promise<void>((resolve) => inbox.once('end', resolve));
  return { transport, left, launcher: inProcessLauncher };
}

type Serve = (args: string[], client: Client) => Promise<void>;

/** Returns once the harness has left and every seat is given up. A run that is kept then holds this process. */
export async function serveManySeats(serve: Serve): Promise<void> {
  const harness = clientOnStdio(HARNESS_MESSAGE_BYTES);
  const seats = new Map<number, { inbox: PassThrough; ended: Promise<void> }>();
  const tell = (method: string, params: Record<string, unknown>): Promise<void> =>
    harness.transport.send({ jsonrpc: '2.0', method, params }).catch(() => {});
  const complain = (error: unknown): void => progress(printable(`mcp: ${messageOf(error)}`));

  function open(seat: number, args: string[]): void {
    const inbox = new PassThrough({ objectMode: true }).on('error', complain);
    const client = clientOn(inbox, (message) => tell('seat/message', { seat, message }));
    const ended = serve(args, client)
      .catch(toFailure)
      .then((failure) => {
        seats.delete(seat);
        void tell('seat/closed', { seat, failure });
      });
    seats.set(seat, { inbox, ended });
  }

  harness.transport.onerror = complain;
  harness.transport.onmessage = (message) => {
    const { data, error } = notification.safeParse(message);
    if (!data) return complain(z.prettifyError(error));
    const known = seats.get(data.params.seat);
    if (data.method === 'seat/close') known?.inbox.end();
    else if (data.method === 'seat/message') known?.inbox.write(data.params.message);
    else if (known) complain(`Seat ${data.params.seat} is taken. Open one with another number.`);
    else open(data.params.seat, data.params.args);
  };
  const givenUp = harness.left.then(() => {
    for (const { inbox } of seats.values()) inbox.end();
    return Promise.all([...seats.values()].map(({ ended }) => ended));
  });
  const end = (): void => void givenUp.then(stopOwnedRuns).finally(() => process.exit());
  for (const signal of ENDING_SIGNALS) process.on(signal, end);
  await harness.transport.start();
  await givenUp;
  await awaitRemovals();
}
