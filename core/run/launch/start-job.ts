import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { StudioError } from '../../base/errors.ts';
import { identify, isAlive, type ProcessIdentity } from '../../base/processes.ts';
import { engagementOfProfile } from '../../base/state-paths.ts';
import { type Prepared, prepare, requireRealizable } from '../../build/prepare.ts';
import { buildToBoot } from '../../build/run-images.ts';
import { findChallenge, requirePlayable } from '../../challenge/playable.ts';
import { attemptRunId } from '../../format/eval/stored.ts';
import type { Challenge } from '../../model/definition/challenges-schema.ts';
import type { Watchers } from '../../runtime/attached-run.ts';
import { connectRuntime } from '../../runtime/connect-runtime.ts';
import { chosenCluster } from '../../runtime/docker/engine/endpoints.ts';
import { takenProjects } from '../../runtime/lease.ts';
import { requireFreshLocation } from '../../runtime/recording/record-store.ts';
import type { RangeRuntime } from '../../runtime/runtime.ts';
import { withChallengesOf } from '../../storage/range/other-challenges.ts';
import { resolveBuildWork } from '../build-step.ts';
import type { Followed, HandOver } from '../followed.ts';
import { Job } from '../job.ts';
import { MAX_TIME_LIMIT_SECONDS } from '../job-options.ts';
import { pullIfPublished } from '../pull-first.ts';
import type { RunRequest } from './launcher.ts';
import { own } from './owned-runs.ts';

const PROJECT_NAME = /^[a-z0-9][a-z0-9_-]{0,79}$/;
const STARTER_POLL_MS = 250;

/** Opens the socket on which a job's owner answers the user's other processes. */
export type Listen = (id: string) => Promise<{
  socket: string;
  /** Until the job ends, or fails to start. */
  serve(job: Promise<Job | Followed>): void;
}>;

async function chooseProject(
  usual: string,
  { project, asAnotherCopy }: RunRequest,
): Promise<string> {
  if (project !== undefined && !PROJECT_NAME.test(project)) {
    const hint =
      'Use at most 80 lowercase letters, digits, "_" and "-", starting with a letter or digit.';
    throw new StudioError('invalid-project', `"${project}" cannot name a project.`, hint);
  }
  const taken = asAnotherCopy ? await takenProjects() : new Set();
  let name = project ?? usual;
  for (let number = 2; taken.has(name); number++) name = `${usual}-${number}`;
  return name;
}

const oneAtATime = pLimit(1);

/** Copies in two processes may choose one name. The lease decides, and the others choose again. */
async function underFreeName(
  usual: string,
  request: RunRequest,
  start: (project: string) => Promise<Job>,
): Promise<Job> {
  const mayRename = request.asAnotherCopy && request.project === undefined;
  for (;;) {
    try {
      return await oneAtATime(async () => start(await chooseProject(usual, request)));
    } catch (error) {
      if (!(mayRename && error instanceof StudioError && error.code === 'already-running'))
        throw error;
    }
  }
}

async function chooseChallenge(
  { loaded, plan }: Prepared,
  { mode, challenge: id, challengesFile }: RunRequest,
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
    if (!job.outlivesStarter && !job.followed && !isAlive(starter)) void job.stop();
  };
  const timer = setInterval(look, STARTER_POLL_MS);
  void job.ended.then(() => clearInterval(timer));
}

export function newRunId(range: string): string {
  const time = new Date()
    .toISOString()
    .replace(/\D/g, '')
    .replace(/^(\d{8})(\d{6}).*/, '$1-$2');
  return `${range}-${time}-${randomBytes(3).toString('hex')}`;
}

// Loaded on use: a run on this machine needs none of it.
const handOver: HandOver = async (...args) =>
  (await import('../far/hand-over.ts')).handOver(...args);

async function connectForRun(id: string): Promise<RangeRuntime> {
  const [remote, runtime] = [await chosenCluster(), await connectRuntime()];
  if (!remote) return runtime;
  return (await import('../cluster/cluster-runtime.ts')).clusterRuntime(remote, runtime, id);
}

/**
 * Starts a build or run that this process owns, until it is handed over, if it may be. Whatever can be
 * refused is, before it takes a lease.
 */
export async function startJob(
  listen: Listen,
  request: RunRequest,
  watchers: Watchers = {},
  { mayHandOver = false } = {},
): Promise<Job> {
  const { onEvent, signal } = watchers;
  signal?.throwIfAborted();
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

  const id = request.place ? attemptRunId(request.place) : newRunId(plan.range.name);
  const usualName = `${plan.range.project}${mode === 'build' ? '-build' : ''}`;
  const { socket, serve } = await listen(id);
  const starter = starterPid ? identify(starterPid) : null;
  const setup = { ...request, id, socket, starter, prepared, buildWork, played, recordAt, onEvent };
  // A clone must not run on out of reach of its engagement, whose journal and time limit are here.
  const mayGoFar = mayHandOver && !engagementOfProfile(request.path);
  const far = mayGoFar ? { handOver } : {};
  const connect =
    mayGoFar && mode === 'run' && !request.untilBuilt ? () => connectForRun(id) : undefined;
  const started = underFreeName(usualName, request, (project) =>
    Job.start({ ...setup, ...far, project }, connect),
  );
  serve(started);
  const job = await started;
  if (starter && request.endsWithStarter) stopWith(starter, job);
  own(job, watchers);
  return job;
}
