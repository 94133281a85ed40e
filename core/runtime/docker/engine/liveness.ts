import { once } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { errnoOf, StudioError } from '../../../base/errors.ts';
import { within } from '../../../base/waiting.ts';
import { closed } from '../../channel/frames.ts';
import type { LossWatch } from '../../runtime.ts';
import { KEEPALIVE } from './link.ts';

interface Reached {
  docker: Docker;
  address: string;
  lost?: AbortSignal;
}

const NOTICE_MS = KEEPALIVE.seconds * (KEEPALIVE.misses + 2) * 1000;
const LINK_REPORT_MS = 1000;
const STOPPED = 'engine-connection-lost';

function engineStopped(address: string, cause?: unknown): StudioError {
  return new StudioError(
    STOPPED,
    `The Docker engine at ${address} stopped or was restarted.`,
    'What ran there is removed once the engine answers again. Then start anew.',
    { cause, details: { address, silent_s: 0 } },
  );
}

function isDisconnection(error: unknown): boolean {
  const isConnecting = (error as NodeJS.ErrnoException | null)?.syscall === 'connect';
  return isConnecting || errnoOf(error) === 'ECONNRESET' || errnoOf(error) === 'EPIPE';
}

/** Makes every call to an engine that has gone say so, where it would name a socket's error. */
export function explainDisconnections({ docker: { modem }, address }: Reached): void {
  const dial = modem.dial.bind(modem);
  modem.dial = (request, done) =>
    dial(request, (error, result) =>
      done?.(isDisconnection(error) ? engineStopped(address, error) : error, result),
    );
}

/**
 * True once the engine's process has ended, however soon another takes its place: it holds a stream
 * of events open, and asks for none. False when `signal` fires, or a proxy allows no such stream.
 */
async function engineEnd({ docker }: Reached, signal: AbortSignal): Promise<boolean> {
  try {
    const filters = { event: ['no-such-event'] };
    const events = await docker.getEvents({ filters, abortSignal: signal });
    await closed(events.resume() as Duplex);
    return !signal.aborted;
  } catch (error) {
    return errnoOf(error) === STOPPED;
  }
}

/** An engine that is shutting down still answers on the connections it has, but takes no new one. */
async function acceptsCalls({ docker }: Reached): Promise<boolean> {
  const { socketPath } = docker.modem as { socketPath?: string };
  const socket = socketPath ? connect(socketPath) : undefined;
  return Promise.all([socket && once(socket, 'connect'), docker.ping()])
    .then(Boolean, () => false)
    .finally(() => socket?.destroy());
}

/** Tells when an engine stops or restarts, or the connection to it is lost. */
export function watchEngine(engine: Reached, onLost: (lost: StudioError) => void): LossWatch {
  const { address, lost: linkLost } = engine;
  const watching = new AbortController();
  let loss: StudioError | undefined;
  const report = (error: StudioError): void => {
    if (loss || watching.signal.aborted) return;
    loss = error;
    onLost(error);
  };
  /** A link that is failing has the better explanation, so it gets time to give it. */
  const reportStop = async (patienceMs: number): Promise<void> => {
    if (linkLost && !linkLost.aborted) await within(patienceMs, once(linkLost, 'abort'));
    report(linkLost?.reason ?? engineStopped(address));
  };
  if (linkLost?.aborted) report(linkLost.reason);
  linkLost?.addEventListener('abort', () => report(linkLost.reason), { signal: watching.signal });
  void engineEnd(engine, watching.signal).then(async (hasEnded) => {
    if (hasEnded) await reportStop(LINK_REPORT_MS);
  });
  return {
    async check() {
      if (!loss && !(await acceptsCalls(engine))) await reportStop(NOTICE_MS);
    },
    stop() {
      watching.abort();
      return loss;
    },
  };
}
