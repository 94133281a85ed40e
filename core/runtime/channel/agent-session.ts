import { randomBytes } from 'node:crypto';
import { constants } from 'node:os';
import type { Duplex } from 'node:stream';
import pRetry from 'p-retry';
import ssh2, { type Client, type ClientChannel } from 'ssh2';
import { within } from '../../base/waiting.ts';
import type { OutputSink, TerminalSize } from './channel.ts';
import { closed } from './frames.ts';
import type { GuestProcess } from './guest-process.ts';

const ANSWER_TIMEOUT_MS = 60_000;
const KEEPALIVE = { keepaliveInterval: 10_000, keepaliveCountMax: 9 };
/** Twice what an agent that keeps to its window can leave waiting. ssh2 does not hold it to that. */
const MAX_UNREAD_BYTES = 16 * 2 ** 20;
// Dropbear 2022 closes a channel that has no command yet whenever another's command ends. It has
// then run nothing, so asking again is safe.
const NOT_STARTED = /^Unable to (exec|request a pseudo-terminal)/;
const MAX_ATTEMPTS = 50;

function processOf(channel: ClientChannel, lost: Promise<void>): GuestProcess {
  const over = Promise.withResolvers<void>();
  let status: number | null = null;
  channel.on('error', () => {}).stderr.on('error', () => {});
  channel.on('exit', (code: number | null, signal?: keyof typeof constants.signals) => {
    const number = signal && Object.hasOwn(constants.signals, signal) && constants.signals[signal];
    status = code === null ? 128 + (number || 0) : code & 0xff;
  });
  const streams = [['stdout', channel] as const, ['stderr', channel.stderr] as const];
  const finished = Promise.all([
    ...streams.map(([, stream]) => new Promise((resolve) => stream.once('end', resolve))),
    new Promise((resolve) => channel.once('close', resolve)),
  ]);
  const read = async (onOutput: OutputSink): Promise<void> => {
    for (const [name, stream] of streams) {
      stream.on('data', (bytes: Buffer) => {
        const wait = onOutput(name, bytes);
        if (!wait) return;
        stream.pause();
        void wait.finally(() => stream.resume());
      });
    }
    await Promise.race([finished, over.promise, lost]);
  };
  return {
    stdin: channel,
    read,
    exitStatus: async () => status,
    resize: async ({ cols, rows }) => channel.setWindow(rows, cols, 0, 0),
    disconnect: () => {
      over.resolve();
      for (const stream of [channel, channel.stderr]) stream.removeAllListeners('data').resume();
      channel.close();
    },
  };
}

/**
 * One connection to the SSH server in a VM. It runs over a port that only the hypervisor has, so
 * SSH is here to multiplex, and neither side proves who it is. Nothing that it hears is trusted.
 */
export class AgentSession {
  /** Pinned in the record. A reboot, or a restart of the agent, makes a new one. */
  readonly id = randomBytes(16).toString('hex');
  readonly ended: Promise<void>;
  readonly #client: Client;
  readonly #port: Duplex;
  /** One for each open process: racing every process against `ended` would keep them all alive. */
  readonly #onLoss = new Set<() => void>();
  readonly #channels = new Set<ClientChannel>();
  #isOpen = true;

  private constructor(client: Client, port: Duplex) {
    this.#client = client;
    this.#port = port;
    this.ended = closed(port).then(() => {
      this.#isOpen = false;
      for (const lose of this.#onLoss) lose();
    });
  }

  /** Waits for the agent to speak, however long the guest takes. Undefined if no session comes of it. */
  static async open(port: Duplex): Promise<AgentSession | undefined> {
    const client = new ssh2.Client();
    const session = new AgentSession(client, port);
    await Promise.race([new Promise((resolve) => port.once('readable', resolve)), session.ended]);
    if (port.destroyed) return undefined;
    const ready = new Promise<true>((resolve) => client.once('ready', () => resolve(true)));
    client.on('error', () => session.close()).on('close', () => session.close());
    client.connect({
      sock: port,
      username: 'root',
      readyTimeout: ANSWER_TIMEOUT_MS,
      ...KEEPALIVE,
      // Ones that Electron has too, and no compression to be inflated.
      algorithms: { kex: ['ecdh-sha2-nistp256'], cipher: ['aes128-ctr'], compress: ['none'] },
    });
    if (!(await Promise.race([ready, session.ended]))) return undefined;
    port.on('data', () => session.#closeIfFlooded());
    return session;
  }

  get isOpen(): boolean {
    return this.#isOpen && !this.#port.destroyed;
  }

  /** Hands `command` to the agent's login shell, recipes/images/vm-runner/boot/enter.pl. */
  start(command: string, terminal?: TerminalSize): Promise<GuestProcess> {
    return pRetry(() => this.#startOnce(command, terminal), {
      retries: MAX_ATTEMPTS - 1,
      minTimeout: 0,
      shouldRetry: ({ error }) => NOT_STARTED.test(error.message),
    });
  }

  async #startOnce(command: string, terminal?: TerminalSize): Promise<GuestProcess> {
    const lost = Promise.withResolvers<void>();
    this.#onLoss.add(lost.resolve);
    const forget = (): boolean => this.#onLoss.delete(lost.resolve);
    let isWanted = true;
    const opened = new Promise<GuestProcess>((resolve, reject) => {
      const pty = terminal && { ...terminal, term: 'xterm-256color' };
      this.#client.exec(command, { pty }, (error, channel) => {
        if (error) return reject(error);
        this.#channels.add(channel.once('close', () => this.#channels.delete(channel)));
        const child = processOf(channel.once('close', forget), lost.promise);
        if (isWanted) resolve(child);
        else child.disconnect();
      });
    });
    try {
      const child = await within(ANSWER_TIMEOUT_MS, Promise.race([opened, lost.promise]));
      if (child) return child;
      throw new Error('its agent gave no answer');
    } catch (error) {
      isWanted = false;
      forget();
      throw error;
    }
  }

  close(): void {
    this.#port.destroy();
  }

  #closeIfFlooded(): void {
    for (const { readableLength, stderr } of this.#channels)
      if (readableLength + stderr.readableLength > MAX_UNREAD_BYTES) this.close();
  }
}
