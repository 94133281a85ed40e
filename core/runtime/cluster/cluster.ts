/**
 * Runs on Kubernetes. Each is one Job (`job-spec.ts`), whose pod holds the run's owner and an engine
 * of its own, and is reached by an exec. Kubernetes schedules, queues and clears up: this only
 * submits, waits (`pod-watch.ts`) and says what the cluster said. `access.ts` is what it must be allowed.
 */

import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import {
  BatchV1Api,
  CoreV1Api,
  type CoreV1Event,
  type V1Job,
  type V1Pod,
  VersionApi,
} from '@kubernetes/client-node';
import type { ErrorCode } from '../../base/error-codes.ts';
import { messageOf, StudioError } from '../../base/errors.ts';
import { positiveSetting } from '../../base/settings.ts';
import { LONGEST_TIMER_MS, unlessAborted } from '../../base/waiting.ts';
import { OWNER_PROGRAM } from '../images/owner-program.ts';
import type { RunHolder } from '../runtime.ts';
import { ClusterClient, statusOf } from './client.ts';
import { CONTAINER, jobFor, jobName, POD_LABEL, type PodOrder } from './job-spec.ts';
import { DELETED, stateOf } from './pod-state.ts';
import { FULL_QUOTA, type PodNews, PodWatch } from './pod-watch.ts';

const DEFAULT_PENDING_MINUTES = 60;
/** The kubelet has then tried three times, so a registry that only stumbled costs no sample. */
const PULL_PATIENCE_MS = 45_000;
const NEVER_PULLS = /not found|unauthorized|denied|forbidden|InvalidImageName/i;
const ASK_AGAIN_MS = 10_000;
const MOST_EVENTS = 20;

type Trouble = Exclude<PodNews['state'], 'running'>;

type Told = [code: ErrorCode, what: string, hint: string];

const PENDING: Told = [
  'pod-pending',
  'did not start in time',
  'Free or add nodes, run fewer samples at once, or raise RANGE_STUDIO_PENDING_MINUTES.',
];
const TROUBLES: Record<Trouble, Told> = {
  queued: PENDING,
  starting: PENDING,
  refused: [
    'pod-refused',
    'was refused',
    'The namespace must admit privileged pods, and have any runtime class that you named.',
  ],
  'cannot-pull': [
    'pod-image-unavailable',
    'cannot pull its image',
    'Check that the nodes reach the registry. If it needs a login, give `remote add` a --pull-secret.',
  ],
  evicted: ['pod-evicted', 'was evicted', 'Run it again. An eval does so when it is resumed.'],
  lost: ['pod-lost', 'is gone', 'Run it again. An eval does so when it is resumed.'],
};

export const pendingSeconds = (): number =>
  positiveSetting('PENDING_MINUTES', DEFAULT_PENDING_MINUTES) * 60;

export interface StartOptions {
  signal: AbortSignal;
  /** Called once, if there is no room for it yet. */
  onQueued?(why: string): void;
  waitSeconds?: number;
}

export class Cluster implements RunHolder {
  static readonly #open = new Map<string, Cluster>();
  readonly address: string;
  readonly client: ClusterClient;
  readonly farOwners = { connect: (id: string) => this.exec(id, OWNER_PROGRAM.connectArgv) };
  readonly #watch: PodWatch;

  /** One for each address, so that a process's runs share its watches. It asks nothing yet. */
  static at(address: string): Cluster {
    const cluster = Cluster.#open.get(address) ?? new Cluster(address);
    Cluster.#open.set(address, cluster);
    return cluster;
  }

  private constructor(address: string) {
    this.address = address;
    this.client = new ClusterClient(address);
    this.#watch = new PodWatch(this.client);
  }

  async version(): Promise<string> {
    const answer = await this.client.call('saying hello', VersionApi, (api) => api.getCode());
    if (typeof answer?.gitVersion === 'string') return answer.gitVersion;
    throw new StudioError(
      'not-a-cluster',
      `What answers at ${this.address} is not Kubernetes.`,
      "Check the context's server, and log in to any proxy that stands before it.",
    );
  }

  /** Returns once the pod runs. Whoever calls it calls `removeRun`, whether or not it succeeded. */
  async start(order: PodOrder, options: StartOptions): Promise<void> {
    const { signal, waitSeconds = pendingSeconds() } = options;
    const apiAddresses = order.hasUplink ? await this.client.addresses() : [];
    const body = jobFor(order, this.#watch.id, apiAddresses);
    const askedMs = Date.now();
    // While we are away, started pods wait for their orders and the queue stands still.
    const leftMs = (): number =>
      Math.max(askedMs, this.#watch.unreachableAtMs) + waitSeconds * 1000 - Date.now();
    const outcome = Promise.withResolvers<PodNews>();
    outcome.promise.catch(() => {});
    let last: PodNews = { state: 'starting', why: '' };
    let { onQueued } = options;
    let pullTimer: NodeJS.Timeout | undefined;
    const onNews = (news: PodNews): void => {
      last = news;
      if (news.state === 'queued') {
        onQueued?.(news.why);
        onQueued = undefined;
      } else if (news.state === 'cannot-pull' && !NEVER_PULLS.test(news.why)) {
        const giveUp = (): void => void (last.state === 'cannot-pull' && outcome.resolve(last));
        pullTimer ??= setInterval(giveUp, PULL_PATIENCE_MS);
      } else if (news.state !== 'starting') outcome.resolve(news);
    };
    const listener = { onNews, onForbidden: outcome.reject };
    const stopListening = this.#watch.listen(jobName(order.runId), listener);
    const done = new AbortController();
    try {
      for (
        let why = await this.#submit(body, signal);
        why;
        why = await this.#submit(body, signal)
      ) {
        onNews({ state: 'queued', why });
        if (leftMs() < 0) throw await this.#trouble(order.runId, 'queued', why);
        await delay(ASK_AGAIN_MS, undefined, { signal });
      }
      this.#podAfter(leftMs, order.runId, done.signal).then(
        (pod) => outcome.resolve(pod ? stateOf(pod) : last),
        outcome.reject,
      );
      const { state, why } = await unlessAborted(outcome.promise, signal);
      if (state !== 'running') throw await this.#trouble(order.runId, state, why);
    } finally {
      done.abort();
      clearInterval(pullTimer);
      stopListening();
    }
  }

  /** Gives the cluster's words if a quota of Jobs is full. A cancel waits, or the Job could outlast it. */
  async #submit(body: V1Job, signal: AbortSignal): Promise<string | undefined> {
    try {
      await this.client.call('creating a Job', BatchV1Api, (api, where) => {
        signal.throwIfAborted();
        return api.createNamespacedJob({ ...where, body });
      });
    } catch (error) {
      if (statusOf(error) === 403 && FULL_QUOTA.test(messageOf(error))) return messageOf(error);
      unlessStatus(409)(error);
    }
    return undefined;
  }

  /** What a watch said last may be from before a lost connection, which must cost no sample. */
  async #podAfter(
    leftMs: () => number,
    id: string,
    signal: AbortSignal,
  ): Promise<V1Pod | undefined> {
    for (;;) {
      while (leftMs() > 0) await delay(Math.min(leftMs(), LONGEST_TIMER_MS), undefined, { signal });
      try {
        return await this.#podOf(id);
      } catch (error) {
        if ((error as StudioError).code !== 'cluster-unreachable') throw error;
        this.#watch.unreachableAtMs = Date.now();
        await delay(ASK_AGAIN_MS, undefined, { signal });
      }
    }
  }

  async #podOf(id: string): Promise<V1Pod | undefined> {
    const labelSelector = `${POD_LABEL.run}=${jobName(id)}`;
    const { items } = await this.client.call('looking for a pod', CoreV1Api, (api, where) =>
      api.listNamespacedPod({ ...where, labelSelector }),
    );
    return items[0];
  }

  /** Throws `pod-lost` or `pod-evicted` once the run's pod can never answer again. */
  async exec(id: string, argv: string[]): Promise<Duplex> {
    const pod = await this.#podOf(id);
    const { state, why } = pod ? stateOf(pod) : DELETED;
    if (state === 'lost' || state === 'evicted') throw await this.#trouble(id, state, why);
    return this.client.exec(String(pod?.metadata?.name), CONTAINER, argv);
  }

  async removeRun(id: string): Promise<void> {
    await this.client
      .call('deleting a Job', BatchV1Api, (api, where) =>
        api.deleteNamespacedJob({ ...where, name: jobName(id), propagationPolicy: 'Background' }),
      )
      .catch(unlessStatus(404));
  }

  async #trouble(id: string, state: Trouble, why: string): Promise<StudioError> {
    const [code, what, hint] = TROUBLES[state];
    const events = await this.#eventsOf(jobName(id)).catch(() => []);
    const message = `The run's pod on ${this.address} ${what}${why ? `: ${why.slice(-600)}` : '.'}`;
    return new StudioError(code, message, hint, { details: { log_tail: events.join('\n') } });
  }

  /** Of a Job and its pod. Those outlast the pod, whose name is then only in the Job's. */
  async #eventsOf(job: string): Promise<string[]> {
    const about = async (name: string): Promise<CoreV1Event[]> => {
      const fieldSelector = `involvedObject.name=${name}`;
      const { items } = await this.client.call('listing events', CoreV1Api, (api, where) =>
        api.listNamespacedEvent({ ...where, fieldSelector }),
      );
      return items;
    };
    const ofJob = await about(job);
    const pods = ofJob.flatMap(
      ({ message = '' }) => /^Created pod: (\S+)/.exec(message)?.[1] ?? [],
    );
    const events = [...ofJob, ...(await Promise.all(pods.map(about))).flat()];
    return events.slice(-MOST_EVENTS).map(({ reason, message }) => `${reason}: ${message}`);
  }
}

function unlessStatus(status: number): (error: unknown) => void {
  return (error) => {
    if (statusOf(error) !== status) throw error;
  };
}
