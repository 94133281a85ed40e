/**
 * The transport between a run's owner and the user's other processes: one private socket, opened
 * here. Calls go over oRPC (`owner-api.ts`, and `attach.ts` at the other end). Commands and files go
 * as raw streams (`oracle-server.ts` and `oracle.ts`). `detached.ts` gives an owner its own process.
 * For a run on another machine the socket is its follower's, which passes calls on (`far-calls.ts`).
 */

import { once } from 'node:events';
import { lstat, mkdir } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RPCHandler } from '@orpc/server/ws';
import { WebSocketServer } from 'ws';
import { StudioError } from '../../core/base/errors.ts';
import { sha256 } from '../../core/base/sha256.ts';
import type { Followed } from '../../core/run/followed.ts';
import type { Job } from '../../core/run/job.ts';
import type { RunRequest } from '../../core/run/launch/launcher.ts';
import { type Listen, startJob } from '../../core/run/launch/start-job.ts';
import type { Watchers } from '../../core/runtime/attached-run.ts';
import { passOnUpgrade } from './far-calls.ts';
import { serveOracleCall } from './oracle-server.ts';
import { CALL_HEADER, MAX_CALL_BYTES, ORACLE_PATH } from './oracle-wire.ts';
import { currentHolder, ownerRouter } from './owner-api.ts';

/** Time for the last answers, such as the binding, to reach their callers. */
const FAREWELL_MS = 1000;

/** Not in the state folder, whose path may be longer than a socket's can be. */
async function socketPath(id: string): Promise<string> {
  const name = sha256(id).slice(0, 16);
  if (process.platform === 'win32') return `\\\\.\\pipe\\range-studio-${name}`;
  const folder = join(
    tmpdir().length > 60 ? '/tmp' : tmpdir(),
    `range-studio-${process.getuid?.()}`,
  );
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const stats = await lstat(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || (stats.mode & 0o077) !== 0) {
    const message = `${folder} is not private to your user, so others could take over your ranges.`;
    throw new StudioError('socket-folder-unsafe', message, 'Remove it, or point TMPDIR elsewhere.');
  }
  return join(folder, `${name}.sock`);
}

function serve(server: Server, started: Promise<Job | Followed>): void {
  const sockets = new WebSocketServer({ noServer: true });
  const handler = new RPCHandler(ownerRouter);
  server.on('upgrade', async (request, socket, head) => {
    socket.on('error', () => {});
    const run = await started.catch(() => undefined);
    if (!run) return void socket.destroy();
    if (request.url === ORACLE_PATH) {
      const holder = currentHolder(run);
      if (!('followed' in holder)) return passOnUpgrade(holder, request, socket);
      return serveOracleCall(holder, String(request.headers[CALL_HEADER]), socket);
    }
    sockets.handleUpgrade(
      request,
      socket,
      head,
      (link) => void handler.upgrade(link, { context: { run } }),
    );
  });
  const close = (): void => {
    server.close();
    setTimeout(() => {
      for (const link of sockets.clients) link.close();
    }, FAREWELL_MS).unref();
  };
  void started.then((job) => job.ended).then(close, close);
}

export const listen: Listen = async (id) => {
  const socket = await socketPath(id);
  const server = createServer({ maxHeaderSize: MAX_CALL_BYTES }, (_, response) =>
    response.writeHead(404).end(),
  );
  await once(server.listen(socket), 'listening');
  return { socket, serve: (job) => serve(server, job) };
};

/** Starts a build or run that this process owns, and serves it to the user's other processes. */
export function ownJob(request: RunRequest, watchers?: Watchers): Promise<Job> {
  return startJob(listen, request, watchers);
}

/** The same, but a run on another machine gets its owner there, and this process follows it. */
export function ownOrFollowJob(request: RunRequest, watchers?: Watchers): Promise<Job> {
  return startJob(listen, request, watchers, { mayHandOver: true });
}

export async function followRun(id: string): Promise<Followed | undefined> {
  return (await import('../../core/run/launch/follow-again.ts')).followAgain(listen, id);
}
