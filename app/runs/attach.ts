import { once } from 'node:events';
import { connect } from 'node:net';
import { createORPCClient } from '@orpc/client';
import { RPCLink } from '@orpc/client/websocket';
import { WebSocket } from 'ws';
import { StudioError } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { within } from '../../core/base/waiting.ts';
import { localLauncher } from '../../core/run/launch/local-launcher.ts';
import type { AttachedRun } from '../../core/runtime/attached-run.ts';
import { findLiveRun, ownerGone } from '../../core/runtime/find-run.ts';
import { type Connection, closeConnection, connections } from './connections.ts';
import { guestAccess, rangeOracle } from './oracle.ts';
import type { OwnerApi } from './owner-api.ts';

/** `down` reaps an owner that does not answer, so one that is only busy must have time to. */
const ANSWER_TIMEOUT_MS = 60_000;

async function open(name: string): Promise<Connection> {
  const lease = await findLiveRun(name);
  const socket = new WebSocket('ws://owner/', { createConnection: () => connect(lease.socket) });
  socket.on('error', () => {}).once('close', () => connections.delete(name));
  if (!(await within(ANSWER_TIMEOUT_MS, once(socket, 'open')).catch(() => undefined))) {
    socket.terminate();
    throw ownerGone(lease);
  }
  const websocket = socket as unknown as ConstructorParameters<typeof RPCLink>[0]['websocket'];
  return { owner: createORPCClient(new RPCLink({ websocket })), socket, lease };
}

/** Calls the owner of a live run, named by its id or project, whichever process that is. */
export async function withRun<T>(name: string, call: (owner: OwnerApi) => Promise<T>): Promise<T> {
  const connecting = connections.get(name) ?? open(name);
  connections.set(name, connecting);
  const { owner, socket, lease } = await connecting.catch((error: unknown) => {
    connections.delete(name);
    throw error;
  });
  try {
    return await call(owner);
  } catch (error) {
    throw socket.readyState === WebSocket.OPEN
      ? StudioError.from(failureOf(error))
      : ownerGone(lease, error);
  }
}

export async function attachRun(name: string): Promise<AttachedRun> {
  const lease = await findLiveRun(name);
  const { id, project } = lease;
  return {
    id,
    project,
    call: (work) => withRun(id, work),
    oracle: () => rangeOracle(id),
    asPlayer: (playerOn) => guestAccess(lease, { guest: null, playerOn }),
    detach: () => closeConnection(id),
  };
}

/** Its runs are owned or followed by this process. `detached.ts` gives each a process of its own. */
export const inProcessLauncher = localLauncher({
  attach: attachRun,
  async startOwner(request, watchers) {
    const { ownOrFollowJob } = await import('./owner.ts');
    // As one that this process owned would, unless the caller says otherwise.
    return (await ownOrFollowJob({ endsWithStarter: true, ...request }, watchers)).settled;
  },
  startFollower: async (id) => void (await (await import('./owner.ts')).followRun(id)),
});
