import { type ClientLink, createORPCClient } from '@orpc/client';
import { RPCLink as PortLink } from '@orpc/client/message-port';
import { RPCLink as SocketLink } from '@orpc/client/websocket';
import { create } from 'zustand';
import type { Api } from '../../app/api/router.ts';
import { StudioError } from '../../core/base/errors.ts';
import { type Bridge, PORT_MESSAGE } from '../../preload/bridge.ts';
import { noteFailedCall, noteWorkingCall } from '../ui/toasts.tsx';

type Link = ClientLink<Record<never, never>>;

const RETRY_MS = 1000;

/** Present in the desktop app, absent in a browser. */
export const bridge = (window as { rangeStudio?: Bridge }).rangeStudio;

/** A path on the server, with the token that the page was opened with. */
export function serverUrl(path: string, parameters: string[][] = []): string {
  const token = new URLSearchParams(location.search).get('token') ?? '';
  return `${location.origin}${path}?${new URLSearchParams([...parameters, ['token', token]])}`;
}

export const useConnection = create<{ state: 'connecting' | 'connected' | 'lost' }>(() => ({
  state: bridge ? 'connected' : 'connecting',
}));

function connectPort(): Link {
  const { port1, port2 } = new MessageChannel();
  window.postMessage(PORT_MESSAGE, '*', [port2]);
  port1.start();
  return new PortLink({ port: port1 });
}

function connectSocket(): Link {
  const websocket = new WebSocket(serverUrl('/api').replace(/^http/, 'ws'));
  websocket.addEventListener('open', () => useConnection.setState({ state: 'connected' }));
  websocket.addEventListener('close', () => {
    useConnection.setState({ state: 'lost' });
    setTimeout(() => {
      link = connectSocket();
    }, RETRY_MS);
  });
  // oRPC announces a cancelled call even on a closed socket, and throws where nobody can catch it.
  const forgiving = {
    readyState: WebSocket.OPEN,
    addEventListener: websocket.addEventListener.bind(websocket),
    removeEventListener: websocket.removeEventListener.bind(websocket),
    send(message: Parameters<WebSocket['send']>[0]): void {
      if (websocket.readyState === WebSocket.OPEN) websocket.send(message);
    },
  };
  return new SocketLink({ websocket: forgiving });
}

let link = bridge ? connectPort() : connectSocket();

function requireConnection(): void {
  if (useConnection.getState().state === 'connected') return;
  throw new StudioError(
    'connection-lost',
    'The connection to Range Studio was lost.',
    'Check that `range-studio serve` is still running, then try again.',
  );
}

export const api: Api = createORPCClient<Api>({
  async call(path, input, options) {
    requireConnection();
    const call = path.join('.');
    const answer = await link.call(path, input, options).catch((error: unknown) => {
      requireConnection();
      noteFailedCall(call, error);
      throw error;
    });
    noteWorkingCall(call);
    return answer;
  },
});
