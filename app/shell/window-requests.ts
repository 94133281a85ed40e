import { EventEmitter, on } from 'node:events';

/** What the native menu, or a second launch, asks of the window. */
export type WindowRequest = { open: string } | { command: string };

const requests = new EventEmitter().setMaxListeners(0);

export function askWindow(request: WindowRequest): void {
  requests.emit('request', request);
}

export async function* windowRequests(signal?: AbortSignal): AsyncGenerator<WindowRequest> {
  for await (const [request] of on(requests, 'request', { signal })) yield request;
}
