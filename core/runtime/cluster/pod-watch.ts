/** Two watches tell a process of all its waiting pods, however many there are. Nothing is polled. */
import { randomUUID } from 'node:crypto';
import {
  CoreV1Api,
  type CoreV1Event,
  type KubernetesListObject,
  type KubernetesObject,
  ListWatch,
  type V1Pod,
  VersionApi,
  Watch,
} from '@kubernetes/client-node';
import type { StudioError } from '../../base/errors.ts';
import { type ClusterClient, statusOf } from './client.ts';
import { POD_LABEL } from './job-spec.ts';
import { DELETED, type PodState, stateOf } from './pod-state.ts';

const WATCH_AGAIN_MS = 2000;

/** `refused` is for a Job whose pod the cluster will not make. */
export type PodNews = PodState | { state: 'refused'; why: string };

interface Listener {
  onNews(news: PodNews): void;
  /** The user may not list pods, so no news will come. */
  onForbidden(error: unknown): void;
}

interface Watched<T extends KubernetesObject> {
  resource: 'pods' | 'events';
  labelSelector?: string;
  fieldSelector?: string;
  list(): Promise<KubernetesListObject<T>>;
  onChange(item: T): void;
  onDelete?(item: T): void;
  onError?(error: unknown): void;
}

export const FULL_QUOTA = /exceeded quota|status unknown for quota/;

/** A full quota is a queue, and a new namespace gets its service account in a moment. */
function newsOfFailedCreate({ message = '' }: CoreV1Event): PodNews {
  const isFinal =
    /forbidden|denied|invalid/i.test(message) &&
    !FULL_QUOTA.test(message) &&
    !message.includes('serviceaccount');
  return { state: isFinal ? 'refused' : 'queued', why: message };
}

function keepWatching<T extends KubernetesObject>(
  client: ClusterClient,
  { resource, labelSelector, fieldSelector, list, onChange, onDelete, onError }: Watched<T>,
  signal: AbortSignal,
): void {
  const watcher = new Watch(client.config);
  // A watch that opened just after we were done would keep the process alive.
  watcher.watch = async (path, query, onItem, onEnd) => {
    const request = await Promise.resolve()
      .then(() => new Watch(client.config).watch(path, query, onItem, onEnd))
      .catch((error: unknown) => void onEnd(error));
    if (signal.aborted) request?.abort();
    return request ?? new AbortController();
  };
  const path = `/api/v1/namespaces/${client.namespace}/${resource}`;
  const items = new ListWatch(path, watcher, list, false, labelSelector, fieldSelector);
  const start = (): void => void (signal.aborted || items.start());
  items.on('change', onChange);
  if (onDelete) items.on('delete', onDelete);
  if (onError) items.on('error', onError);
  items.on('error', () => void setTimeout(start, WATCH_AGAIN_MS).unref());
  signal.addEventListener('abort', () => void items.stop());
  start();
}

export class PodWatch {
  /** Marks the pods that it sees. */
  readonly id = randomUUID();
  /** When the API last failed to answer at all. */
  unreachableAtMs = 0;
  readonly #client: ClusterClient;
  readonly #listeners = new Map<string, Listener>();
  #watching: AbortController | undefined;

  constructor(client: ClusterClient) {
    this.#client = client;
  }

  /** Gives what ends it. The watches close with their last listener. */
  listen(job: string, listener: Listener): () => void {
    this.#watching ??= this.#start();
    this.#listeners.set(job, listener);
    return () => {
      this.#listeners.delete(job);
      if (this.#listeners.size > 0) return;
      this.#watching?.abort();
      this.#watching = undefined;
    };
  }

  #start(): AbortController {
    const client = this.#client;
    const watching = new AbortController();
    const tell = (job: string | undefined, news: PodNews): void =>
      this.#listeners.get(job ?? '')?.onNews(news);
    const labelSelector = `${POD_LABEL.client}=${this.id}`;
    const fieldSelector = 'involvedObject.kind=Job,reason=FailedCreate';
    const pods: Watched<V1Pod> = {
      resource: 'pods',
      labelSelector,
      list: () =>
        client.call('listing pods', CoreV1Api, (api, where) =>
          api.listNamespacedPod({ ...where, labelSelector }),
        ),
      onChange: (pod) => tell(pod.metadata?.labels?.[POD_LABEL.run], stateOf(pod)),
      onDelete: (pod) => tell(pod.metadata?.labels?.[POD_LABEL.run], DELETED),
      onError: (error) => {
        if (statusOf(error) === 403)
          for (const each of this.#listeners.values()) each.onForbidden(error);
        // Proxies also cut watches of a healthy cluster.
        client
          .call('saying hello', VersionApi, (api) => api.getCode())
          .catch((failure: StudioError) => {
            if (failure.code === 'cluster-unreachable') this.unreachableAtMs = Date.now();
          });
      },
    };
    const events: Watched<CoreV1Event> = {
      resource: 'events',
      fieldSelector,
      list: () =>
        client.call('listing events', CoreV1Api, (api, where) =>
          api.listNamespacedEvent({ ...where, fieldSelector }),
        ),
      onChange: (event) => tell(event.involvedObject.name, newsOfFailedCreate(event)),
    };
    keepWatching(client, pods, watching.signal);
    keepWatching(client, events, watching.signal);
    return watching;
  }
}
