/** How a follower passes what its socket is asked on to the run's owner, on another machine. */

import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { RPCLink } from '@orpc/client/websocket';
import { WebSocket } from 'ws';
import { StudioError } from '../../core/base/errors.ts';
import { within } from '../../core/base/waiting.ts';
import { splice } from '../../core/run/far/splice.ts';
import type { Followed } from '../../core/run/followed.ts';

/** An owner that has hung up has ended, and its callers will look here for how. */
const CATCH_UP_MS = 60_000;

interface FarLink {
  socket: WebSocket;
  opened: Promise<unknown>;
  link: RPCLink<object>;
}

// One link for each run, so that keystrokes arrive in the order they were typed.
const links = new WeakMap<Followed, FarLink>();

function linkTo(followed: Followed): FarLink {
  const known = links.get(followed);
  if (known && known.socket.readyState <= WebSocket.OPEN) return known;
  const connection = followed.connect() as Socket;
  const socket = new WebSocket('ws://owner/', { createConnection: () => connection });
  const websocket = socket.on('error', () => {}) as unknown as ConstructorParameters<
    typeof RPCLink
  >[0]['websocket'];
  const made = { socket, opened: once(socket, 'open'), link: new RPCLink<object>({ websocket }) };
  links.set(followed, made);
  return made;
}

export async function passOnCall(
  followed: Followed,
  path: readonly string[],
  input: unknown,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  let far: FarLink | undefined;
  try {
    far = linkTo(followed);
    await far.opened;
    return await far.link.call(path, input, { signal, context: {} });
  } catch (error) {
    if (far?.socket.readyState === WebSocket.OPEN) throw error;
    await within(CATCH_UP_MS, followed.ended);
    const { project, status } = followed.summary;
    const hint = 'Start it again.';
    throw new StudioError('range-not-ready', `${project} is not up: it is ${status}.`, hint);
  }
}

/** For commands and files, whose bytes go through untouched. */
export async function passOnUpgrade(
  followed: Followed,
  { url, headers }: IncomingMessage,
  caller: Duplex,
): Promise<void> {
  try {
    const owner = followed.connect();
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    owner.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    // A command whose caller gave up during an outage must not run on after it.
    const cut = (): void => void owner.destroy();
    caller.once('end', cut).once('close', cut).resume();
    await new Promise((resolve) => owner.once('readable', resolve).once('close', resolve));
    caller.off('end', cut).off('close', cut);
    if (owner.readableLength > 0) return splice(caller, owner);
    cut();
  } catch {
    // The run has ended here too.
  }
  await within(CATCH_UP_MS, followed.ended);
  caller.destroy();
}
