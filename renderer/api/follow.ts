import { toastFailure } from '../ui/toasts.tsx';
import { useConnection } from './client.ts';

export interface Follower<T> {
  open(signal: AbortSignal): Promise<AsyncIterable<T>>;
  /** `first` marks the start of the stream, which comes again after a reconnection. */
  each(value: T, first: boolean): void | Promise<void>;
  ended?(): void;
  /** Without this, the failure is shown as a toast. */
  failed?(error: unknown): void;
}

/** Reads a stream, and opens it anew when a lost connection comes back. Returns how to stop. */
export function follow<T>(follower: Follower<T>): () => void {
  let attempt = new AbortController();

  async function read(signal: AbortSignal): Promise<void> {
    try {
      let first = true;
      for await (const value of await follower.open(signal)) {
        if (signal.aborted) return;
        await follower.each(value, first);
        first = false;
      }
      if (!signal.aborted) follower.ended?.();
    } catch (error) {
      if (!signal.aborted) (follower.failed ?? toastFailure)(error);
    }
  }

  function restart(): void {
    attempt.abort();
    attempt = new AbortController();
    if (useConnection.getState().state === 'connected') void read(attempt.signal);
  }

  restart();
  const unsubscribe = useConnection.subscribe(restart);
  return () => {
    unsubscribe();
    attempt.abort();
  };
}
