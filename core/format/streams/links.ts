/**
 * The `links` stream of a guest: what ties its processes to each other, to connections and to planted
 * files. A `pid` is numbered as in its `exec` stream, whose polls vouch for this one too.
 */

/** `ADDRESS:PORT`, with an IPv6 address in brackets. Either part is zero if the socket has none. */
type SocketEnd = string;

interface Socket {
  proto: 'tcp' | 'udp';
  local: SocketEnd;
  remote: SocketEnd;
}

export type Link =
  /** With no `ppid`, Range Studio started it from outside the guest. */
  | { event: 'fork'; ppid?: number; guest_pid: number; uid: number; comm: string }
  | { event: 'exit'; status: number }
  /** Dated when it was asked for, and written when it was answered or given up. */
  | ({ event: 'connect'; failed?: 'refused' | 'unanswered' } & Socket)
  /** The first time that it read or closed a connection that it had not opened, or sent over UDP. */
  | ({ event: 'use'; comm: string } & Socket)
  /** The first time that it read from `client`, over a Unix socket that it or an ancestor listens on. */
  | { event: 'serve'; client: number }
  /** It opened a planted file, by any name, between `after_us` and `ts_us`. */
  | { event: 'open'; path: string; after_us: number };

/** `ts_us` is Unix microseconds, on the recorder's clock. */
export type LinkLine = Link & { ts_us: number; pid: number };

/** The process that Range Studio started in a guest, to run a command or a terminal. */
export interface RootProcess {
  /** As the guest numbers it. */
  pid: number;
  /** How many of its first children are ours, or earlier commands. The next one is the command. */
  helpers: number;
}
