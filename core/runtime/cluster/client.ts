/** One namespace of a cluster, through the official client and the user's kubeconfig. */
import { lookup } from 'node:dns/promises';
import { Duplex, PassThrough } from 'node:stream';
import {
  type ApiConstructor,
  ApiException,
  type ApiType,
  Exec,
  type KubeConfig,
} from '@kubernetes/client-node';
import pLimit from 'p-limit';
import pRetry from 'p-retry';
import { StudioError } from '../../base/errors.ts';
import { parseForSchema } from '../../base/json.ts';
import { within } from '../../base/waiting.ts';
import { parseClusterAddress } from './address.ts';
import { loadConfig } from './kubeconfig.ts';

const ANSWER_MS = 30_000;
/** Each has a connection of its own, and an eval may start thousands of samples in one moment. */
const REQUESTS_AT_ONCE = 16;
const RETRY = { retries: 2, minTimeout: 400, randomize: true };

export const statusOf = (error: unknown): unknown =>
  error instanceof StudioError ? error.details?.status : undefined;

/** The client takes no signal, but shows each request to its configuration. */
function abortable(config: KubeConfig, signal: AbortSignal): KubeConfig {
  const view: KubeConfig = Object.create(config);
  view.applySecurityAuthentication = (request) => {
    request.setSignal(signal);
    return config.applySecurityAuthentication(request);
  };
  return view;
}

export class ClusterClient {
  readonly address: string;
  readonly namespace: string;
  readonly #context: string;
  readonly #limit = pLimit(REQUESTS_AT_ONCE);
  #config: KubeConfig | undefined;

  constructor(address: string) {
    const { context, namespace } = parseClusterAddress(address);
    this.address = address;
    this.namespace = namespace;
    this.#context = context;
  }

  get config(): KubeConfig {
    this.#config ??= loadConfig(this.#context);
    return this.#config;
  }

  /** The API's own, which on a managed cluster are public. None if only a proxy knows its name. */
  async addresses(): Promise<string[]> {
    const { hostname } = new URL(String(this.config.getCurrentCluster()?.server));
    const found = await lookup(hostname, { all: true, family: 4 }).catch(() => []);
    return found.map(({ address }) => address);
  }

  /** `request` must be safe to repeat. `doing` completes "… while". */
  call<Api extends ApiType, T>(
    doing: string,
    api: ApiConstructor<Api>,
    request: (api: Api, where: { namespace: string }) => Promise<T>,
  ): Promise<T> {
    const where = { namespace: this.namespace };
    const once = (): Promise<T> =>
      this.#answered(doing, (signal) =>
        request(abortable(this.config, signal).makeApiClient(api), where),
      );
    return pRetry(once, {
      ...RETRY,
      shouldRetry: ({ error }) => (error as StudioError).code === 'cluster-unreachable',
    });
  }

  /** A command's input and output. It has no half-close, since an exec hangs on unread input. */
  async exec(pod: string, container: string, argv: string[]): Promise<Duplex> {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const socket = await this.#answered(`attaching to the pod ${pod}`, async (signal) => {
      const opened = await new Exec(this.config).exec(
        this.namespace,
        pod,
        container,
        argv,
        output,
        null,
        input,
        false,
      );
      if (signal.aborted) opened.terminate();
      return opened;
    });
    const connection = new Duplex({
      read() {},
      write: (bytes, _, done) => void input.write(bytes, () => done()),
      destroy(error, done) {
        socket.terminate();
        done(error);
      },
    });
    socket.once('close', () => output.end());
    output.on('data', (bytes) => connection.push(bytes)).once('end', () => connection.push(null));
    return connection;
  }

  async #answered<T>(doing: string, request: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const givenUp = new AbortController();
    try {
      const answer = await this.#limit(() =>
        within(
          ANSWER_MS,
          request(givenUp.signal).then((value) => ({ value })),
        ),
      );
      if (answer) return answer.value;
      givenUp.abort();
      throw new Error(`no answer in ${ANSWER_MS / 1000} s`);
    } catch (error) {
      // The user may log in again, or mend the file, while a run waits.
      this.#config = error instanceof ApiException && error.code !== 401 ? this.#config : undefined;
      throw error instanceof StudioError ? error : this.#explain(doing, error);
    }
  }

  #explain(doing: string, error: unknown): StudioError {
    const { message, body, code } = error as { message?: string; body?: unknown; code?: unknown };
    // A refused exec is a WebSocket's event, with its status only in its words.
    const status = typeof code === 'number' ? code : Number(/: (\d{3})$/.exec(`${message}`)?.[1]);
    const answer = typeof body === 'string' ? parseForSchema(body) : body;
    const said =
      String((answer as { message?: string } | undefined)?.message ?? message).split('\n')[0] ?? '';
    const detail = `while ${doing}: ${said.slice(0, 600)}`;
    const options = { details: status ? { status } : {}, cause: error };
    if (status === 401 || status === 403) {
      const hint =
        status === 401
          ? 'Log in to the cluster again, so that kubectl works with that context.'
          : "Have the cluster's administrator apply what `range-studio remote manifests NAME` prints.";
      return new StudioError('cluster-denied', `${this.address} refused ${detail}`, hint, options);
    }
    if (status < 500 && status !== 429) {
      const hint = 'Check the namespace, and the options that you gave to `remote add`.';
      return new StudioError('cluster-refused', `${this.address} refused ${detail}`, hint, options);
    }
    const hint = 'Check your connection, and that kubectl works with that context.';
    return new StudioError(
      'cluster-unreachable',
      `${this.address} failed ${detail}`,
      hint,
      options,
    );
  }
}
