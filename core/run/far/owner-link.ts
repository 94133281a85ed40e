/** The client's end: one session with a far owner, over one connection after another. */
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Duplex } from 'node:stream';
import { type Failure, StudioError, toFailure } from '../../base/errors.ts';
import { within } from '../../base/waiting.ts';
import { PROTOCOL_VERSION, type Request } from './protocol.ts';
import { Session, Wire } from './session.ts';

const PAUSE_MS = { first: 250, longest: 10_000, forUser: 300_000 };
/** Only the user can mend these, and repeated logins could get them banned, or cost calls to AWS. */
const FOR_USER = /^(ssh-|host-key-|devbox-|unsupported-version)/;
const GONE = /^(owner-died|pod-lost|pod-evicted)$/;

/** `isKnown` says whether the owner has heard of it. */
const newSession = () => ({ id: randomUUID(), isKnown: false, session: new Session() });

export interface LinkWatchers {
  onConnected(): void;
  /** For each attempt that fails. A connection that is cut and made again at once is no news. */
  onUnreachable(failure: Failure): void;
  /** The owner will never answer again. */
  onGone(failure: Failure): void;
}

export class OwnerLink {
  /** Seconds by which the owner's clock is ahead of ours. */
  clockLead = 0;
  readonly #open: () => Promise<Duplex>;
  readonly #watchers: LinkWatchers;
  readonly #wakes = new EventEmitter();
  #current = newSession();
  #wire: Wire | undefined;
  #isClosed = false;

  /** `open` throws one of `GONE` once there is no owner to connect to. */
  constructor(open: () => Promise<Duplex>, watchers: LinkWatchers) {
    this.#open = open;
    this.#watchers = watchers;
    void this.#keepConnected();
  }

  /** It waits while there is no connection, and breaks only if the owner's process has ended. */
  request(request: Request): Duplex {
    if (this.#isClosed) throw new Error('The link to the owner is closed.');
    return this.#current.session.channels.open(request);
  }

  /** Cuts short the pause before the next attempt. */
  tryNow(): void {
    this.#wakes.emit('wake');
  }

  close(): void {
    this.#isClosed = true;
    this.#dropSession();
    this.tryNow();
  }

  #dropSession(): void {
    this.#wire?.cut();
    this.#current.session.close();
    this.#current = newSession();
  }

  async #keepConnected(): Promise<void> {
    for (let pauseMs = 0; !this.#isClosed; ) {
      const failure = await this.#connectOnce().then(() => undefined, toFailure);
      if (this.#isClosed) return;
      if (failure && GONE.test(failure.code)) return this.#watchers.onGone(failure);
      // The first attempt after a cut may still have been given the connection that was cut.
      const isOldNews = pauseMs === 0 && failure?.code.startsWith('engine-');
      if (failure && !isOldNews) this.#watchers.onUnreachable(failure);
      pauseMs = failure ? Math.min(pauseMs * 2 + PAUSE_MS.first, PAUSE_MS.longest) : 0;
      const waitMs = FOR_USER.test(failure?.code ?? '') ? PAUSE_MS.forUser : pauseMs;
      await within(waitMs + PAUSE_MS.first, once(this.#wakes, 'wake'));
      this.#wakes.removeAllListeners();
    }
  }

  /** Returns when a connection that worked has ended. */
  async #connectOnce(): Promise<void> {
    const connection = await this.#open();
    if (this.#isClosed) return void connection.destroy();
    const current = this.#current;
    const { id, isKnown, session } = current;
    let failure: StudioError | undefined = new StudioError(
      'owner-unreachable',
      "The run's owner on the other machine did not answer.",
      'Check that its engine is running.',
    );
    const wire = new Wire(connection, ({ version, received, clock }) => {
      failure = version === PROTOCOL_VERSION ? undefined : otherVersion();
      // The owner has started again since, and all that was open is lost.
      if (!failure && received === undefined) this.#dropSession();
      if (failure || received === undefined) return void wire.cut();
      current.isKnown = true;
      this.clockLead = Number(clock) - Date.now() / 1000 || 0;
      this.#watchers.onConnected();
      return session;
    });
    this.#wire = wire;
    wire.note({ version: PROTOCOL_VERSION, id, isKnown, received: session.received });
    await wire.ended;
    if (failure) throw failure;
  }
}

function otherVersion(): StudioError {
  return new StudioError(
    'unsupported-version',
    'This run was started by another version of Range Studio, whose owner this one cannot talk to.',
    'Stop it with the version that started it.',
  );
}
