import type { Link } from '../../../format/streams/links.ts';
import { type KernelEvent, KIND } from './events.ts';
import { readStatus } from './process-programs.ts';
import { readSocket } from './socket-programs.ts';

/** Undefined for what none of our programs sends. */
export function readLink(event: KernelEvent): Link | undefined {
  const { kind, ppid, guestPid, uid, comm, payload } = event;
  if (kind === KIND.fork)
    return { event: 'fork', ppid, guest_pid: guestPid, uid, comm: comm.toString() };
  if (kind === KIND.exit) return { event: 'exit', status: readStatus(payload) };
  if (kind === KIND.serve && payload.length === 4)
    return { event: 'serve', client: payload.readUInt32LE() };
  const socket = readSocket(payload);
  if (socket && kind === KIND.connect) return { event: 'connect', ...socket };
  if (socket && kind === KIND.use) return { event: 'use', ...socket, comm: comm.toString() };
  return undefined;
}
