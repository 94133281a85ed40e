import pRetry from 'p-retry';
import type { Sink } from '../../format/sink.ts';

const RETRY = { retries: 2, minTimeout: 100 };

/** One file on its way to a sink. */
export interface Delivery {
  key: string;
  bytes: Uint8Array;
  /** Set by the first try, which may have landed even if it was reported as failed. */
  tried?: boolean;
}

/** Tries three times, then throws. `conflict` means that somebody else's file has the key. */
export function deliver(sink: Sink, delivery: Delivery): Promise<'stored' | 'conflict'> {
  return pRetry(async () => {
    const triedBefore = delivery.tried;
    delivery.tried = true;
    const outcome = await sink.put(delivery.key, delivery.bytes);
    return outcome === 'exists' && !triedBefore ? 'conflict' : 'stored';
  }, RETRY);
}
