/** The open links to runs' owners. Apart from `attach.ts`, so that closing them loads no library. */

import type { WebSocket } from 'ws';
import type { FoundLease } from '../../core/runtime/lease.ts';
import type { OwnerApi } from './owner-api.ts';

export interface Connection {
  owner: OwnerApi;
  socket: WebSocket;
  lease: FoundLease;
}

// One link for each run, so that keystrokes arrive in the order they were typed.
export const connections = new Map<string, Promise<Connection>>();

export async function closeConnection(name: string): Promise<void> {
  (await connections.get(name)?.catch(() => undefined))?.socket.terminate();
}

/** Lets the process exit. */
export async function closeConnections(): Promise<void> {
  await Promise.all([...connections.keys()].map(closeConnection));
}
