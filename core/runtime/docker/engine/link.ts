import type { DockerOptions } from 'dockerode';
import { StudioError } from '../../../base/errors.ts';

/** A machine that has said nothing for this long is taken to be gone. */
export const KEEPALIVE = { seconds: 5, misses: 3 };

/** One connection to a remote engine. Once lost it stays lost, and every request on it fails at once. */
export interface Link {
  options: DockerOptions;
  /** Its reason is an `engine-connection-lost` error. */
  lost: AbortSignal;
}

/** `silentSeconds` is how long the loss may have gone unnoticed. */
export function connectionLost(address: string, why: string, silentSeconds = 0): StudioError {
  return new StudioError(
    'engine-connection-lost',
    `The connection to ${address} was lost (${why.replace(/\.$/, '')}).`,
    'What ran there is removed once the machine answers again. Then start the range anew.',
    { details: { address, silent_s: silentSeconds } },
  );
}

const links = new Map<string, Promise<Link>>();
const losses = new Map<string, StudioError>();

/** This process's one link to an address, opened anew when there is none or it was lost. */
export function sharedLink(address: string, open: () => Promise<Link>): Promise<Link> {
  const existing = links.get(address);
  if (existing) return existing;
  const opening = open();
  links.set(address, opening);
  opening.then(
    ({ lost }) => {
      const forget = (): void => {
        links.delete(address);
        losses.set(address, lost.reason);
      };
      if (lost.aborted) forget();
      else lost.addEventListener('abort', forget);
    },
    () => links.delete(address),
  );
  return opening;
}

/** How this process last lost that engine, if it ever did. */
export function lastLoss(address: string): StudioError | undefined {
  return losses.get(address);
}
