import { setTimeout as sleep } from 'node:timers/promises';
import type { Sink } from '../../format/sink.ts';

const RETRY_WAITS_MS = [100, 200];

/** One file on its way to a sink. */
export interface Delivery {
  key: string;
  bytes: Uint8Array;
  /** Set by the first try, which may have landed even if it was reported as failed. */
  tried?: boolean;
}

/** Tries three times, then throws. `conflict` means that somebody else's file has the key. */
export async function deliver(sink: Sink, delivery: Delivery): Promise<'stored' | 'conflict'> {
  for (let attempt = 0; ; attempt += 1) {
    const triedBefore = delivery.tried;
    delivery.tried = true;
    try {
      const outcome = await sink.put(delivery.key, delivery.bytes);
      return outcome === 'exists' && !triedBefore ? 'conflict' : 'stored';
    } catch (error) {
      const wait = RETRY_WAITS_MS[attempt];
      if (wait === undefined) throw error;
      await sleep(wait);
    }
  }
}
