import { once } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { errnoOf, StudioError } from '../../../base/errors.ts';
import { closed } from './streams.ts';

interface Reached {
  docker: Docker;
  address: string;
}

const STOPPED = 'engine-connection-lost';

export function engineStopped(address: string, cause?: unknown): StudioError {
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
export async function engineEnd({ docker }: Reached, signal: AbortSignal): Promise<boolean> {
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
export async function acceptsCalls({ docker }: Reached): Promise<boolean> {
  const { socketPath } = docker.modem as { socketPath?: string };
  const socket = socketPath ? connect(socketPath) : undefined;
  return Promise.all([socket && once(socket, 'connect'), docker.ping()])
    .then(Boolean, () => false)
    .finally(() => socket?.destroy());
}
