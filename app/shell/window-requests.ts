import { EventEmitter, on } from 'node:events';

/** The desktop app prints this once its window has loaded. */
export const READY_LINE = 'Range Studio is open.';

/** What the native menu, or a second launch, asks of the window. */
export type WindowRequest = { open: string } | { command: string };

const requests = new EventEmitter().setMaxListeners(0);

// A file may be double-clicked while the page is still loading.
let unheard: WindowRequest | undefined;

export function askWindow(request: WindowRequest): void {
  if (!requests.emit('request', request) && 'open' in request) unheard = request;
}

export async function* windowRequests(signal?: AbortSignal): AsyncGenerator<WindowRequest> {
  const later = on(requests, 'request', { signal });
  const waiting = unheard;
  unheard = undefined;
  if (waiting) askWindow(waiting);
  for await (const [request] of later) yield request;
}
