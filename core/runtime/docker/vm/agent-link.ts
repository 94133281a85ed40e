import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { AgentSession } from '../../channel/agent-session.ts';
import { AGENT_SOCKET } from './machine.ts';
import { connectSocket } from './sockets.ts';

/** Long enough for the guest to notice that the last connection is gone. */
const RECONNECT_MS = 1000;

/** Keeps a session with one VM's agent for as long as QEMU runs, through reboots and restarts. */
export class AgentLink {
  readonly #container: Docker.Container;
  readonly #onSession: (session: AgentSession) => Promise<void>;
  #session: AgentSession | undefined;
  #hangUp: (() => void) | undefined;
  #isStopped = false;

  /** A session is not handed out until `onSession` has finished with it. */
  constructor(container: Docker.Container, onSession: (session: AgentSession) => Promise<void>) {
    this.#container = container;
    this.#onSession = onSession;
    void this.#keepConnected();
  }

  get session(): AgentSession | undefined {
    return this.#session?.isOpen ? this.#session : undefined;
  }

  /** For when the guest's end is known to be gone: the port itself does not say so. */
  drop(): void {
    this.#hangUp?.();
  }

  stop(): void {
    this.#isStopped = true;
    this.drop();
  }

  async #keepConnected(): Promise<void> {
    while (!this.#isStopped) {
      await this.#connect().catch(() => {});
      this.drop();
      await delay(RECONNECT_MS, undefined, { ref: false });
    }
  }

  async #connect(): Promise<void> {
    const port = await connectSocket(this.#container, AGENT_SOCKET);
    // One that has heard nothing is as good as new, and QEMU would not see it go.
    this.#hangUp = () => void ((this.#isStopped || port.readableDidRead) && port.destroy());
    if (this.#isStopped) return;
    const session = await AgentSession.open(port);
    if (!session) return;
    await this.#onSession(session);
    this.#session = session;
    await session.ended;
  }
}
