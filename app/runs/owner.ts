import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { lstat, mkdir } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RPCHandler } from '@orpc/server/ws';
import { WebSocketServer } from 'ws';
import { StudioError } from '../../core/base/errors.ts';
import { identify, isAlive, type ProcessIdentity } from '../../core/base/processes.ts';
import { sha256 } from '../../core/base/sha256.ts';
import {
  type Prepared,
  type PrepareOptions,
  prepare,
  requireRealizable,
} from '../../core/build/prepare.ts';
import { buildToBoot } from '../../core/build/run-images.ts';
import { findChallenge, requirePlayable } from '../../core/challenge/playable.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import type { Challenge } from '../../core/model/definition/challenges-schema.ts';
import { resolveBuildWork } from '../../core/run/build-step.ts';
import { Job } from '../../core/run/job.ts';
import { type JobOptions, MAX_TIME_LIMIT_SECONDS } from '../../core/run/job-options.ts';
import { pullIfPublished } from '../../core/run/pull-first.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { requireFreshLocation } from '../../core/runtime/recording/record-store.ts';
import { withChallengesOf } from '../../core/storage/range/other-challenges.ts';
import { serveOracleCall } from './oracle-server.ts';
import { CALL_HEADER, MAX_CALL_BYTES, ORACLE_PATH } from './oracle-wire.ts';
import { ownerRouter } from './owner-api.ts';

const PROJECT_NAME = /^[a-z0-9][a-z0-9_-]{0,79}$/;
/** Time for the last answers, such as the binding, to reach their callers. */
const FAREWELL_MS = 1000;
const STARTER_POLL_MS = 250;

export interface OwnerRequest extends JobOptions, PrepareOptions {
  project?: string;
  /** Number the project when its usual name is taken, where `up` refuses. */
  asAnotherCopy?: boolean;
  /** Where `challenge` is defined, if not in the range's own challenges.yaml. */
  challengesFile?: string;
  starterPid?: number;
  /** Score, seal and stop once the process with that id has gone. */
  endsWithStarter?: boolean;
}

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

async function chooseProject(
  usual: string,
  { project, asAnotherCopy }: OwnerRequest,
): Promise<string> {
  if (project !== undefined && !PROJECT_NAME.test(project)) {
    const hint =
      'Use at most 80 lowercase letters, digits, "_" and "-", starting with a letter or digit.';
    throw new StudioError('invalid-project', `"${project}" cannot name a project.`, hint);
  }
  const taken = new Set(asAnotherCopy ? (await listLeases()).map((lease) => lease.project) : []);
  let name = project ?? usual;
  for (let number = 2; taken.has(name); number++) name = `${usual}-${number}`;
  return name;
}

/** Copies that start together may choose one name. The lease decides, and the others choose again. */
async function underFreeName(
  usual: string,
  request: OwnerRequest,
  start: (project: string) => Promise<Job>,
): Promise<Job> {
  const mayRename = request.asAnotherCopy && request.project === undefined;
  for (;;) {
    try {
      return await start(await chooseProject(usual, request));
    } catch (error) {
      if (!(mayRename && error instanceof StudioError && error.code === 'already-running'))
        throw error;
    }
  }
}

function serve(server: Server, started: Promise<Job>): () => void {
  const sockets = new WebSocketServer({ noServer: true });
  const handler = new RPCHandler(ownerRouter);
  server.on('upgrade', async (request, socket, head) => {
    socket.on('error', () => {});
    const job = await started.catch(() => undefined);
    if (!job) return void socket.destroy();
    if (request.url === ORACLE_PATH)
      return serveOracleCall(job, String(request.headers[CALL_HEADER]), socket);
    sockets.handleUpgrade(
      request,
      socket,
      head,
      (link) => void handler.upgrade(link, { context: { job } }),
    );
  });
  return () => {
    server.close();
    setTimeout(() => {
      for (const link of sockets.clients) link.close();
    }, FAREWELL_MS).unref();
  };
}

async function chooseChallenge(
  { loaded, plan }: Prepared,
  { mode, challenge: id, challengesFile }: OwnerRequest,
): Promise<Challenge | undefined> {
  if (id === undefined || mode !== 'run') return undefined;
  const challenge = findChallenge(
    await withChallengesOf(challengesFile, loaded),
    id === true ? undefined : id,
  );
  await requirePlayable({ loaded, plan, challenge });
  return challenge;
}

function requireTimeLimit(seconds: number | undefined): void {
  if (seconds === undefined || (seconds > 0 && seconds <= MAX_TIME_LIMIT_SECONDS)) return;
  const hint = `Give more than 0 and at most ${MAX_TIME_LIMIT_SECONDS} seconds.`;
  throw new StudioError('invalid-time-limit', `${seconds} cannot be a time limit.`, hint);
}

function stopWith(starter: ProcessIdentity, job: Job): void {
  const look = (): void => {
    if (!job.outlivesStarter && !isAlive(starter)) void job.stop();
  };
  const timer = setInterval(look, STARTER_POLL_MS);
  void job.ended.then(() => clearInterval(timer));
}

/** Starts a build or run that this process owns, and serves it to the user's other processes. */
export async function ownJob(
  request: OwnerRequest,
  onEvent?: (event: RunEvent) => void,
  /** Cancels a pull, which comes before there is a job to stop. */
  signal?: AbortSignal,
): Promise<Job> {
  const { mode, starterPid } = request;
  const prepared = await prepare(request);
  const { plan } = prepared;
  requireRealizable(prepared);
  requireTimeLimit(request.timeLimitSeconds);
  const played = await chooseChallenge(prepared, request);
  const tell = (message: string): void =>
    onEvent?.({ type: 'notice', code: 'pull', message, wall: Date.now() / 1000 });
  if (request.buildIfNeeded) await pullIfPublished(prepared, tell, signal);
  const buildWork = await resolveBuildWork(prepared, request);
  // Refuses an unbuilt range now, before an engine is started for it.
  if (!buildWork) await buildToBoot(prepared, undefined);
  const recordAt = request.recordAt && (await requireFreshLocation(request.recordAt));

  const time = new Date()
    .toISOString()
    .replace(/\D/g, '')
    .replace(/^(\d{8})(\d{6}).*/, '$1-$2');
  const id = `${plan.range.name}-${time}-${randomBytes(3).toString('hex')}`;
  const usualName = `${plan.range.project}${mode === 'build' ? '-build' : ''}`;
  const socket = await socketPath(id);
  const server = createServer({ maxHeaderSize: MAX_CALL_BYTES }, (_, response) =>
    response.writeHead(404).end(),
  );
  await once(server.listen(socket), 'listening');
  const starter = starterPid ? identify(starterPid) : null;
  const setup = { ...request, id, socket, starter, prepared, buildWork, played, recordAt, onEvent };
  const started = underFreeName(usualName, request, (project) => Job.start({ ...setup, project }));
  const close = serve(server, started);
  void started.then((job) => job.ended).then(close, close);
  const job = await started;
  if (starter && request.endsWithStarter) stopWith(starter, job);
  return job;
}
