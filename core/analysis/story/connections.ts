/** Joins the two ends of each connection, as the witness saw them, and finds its packets. */
import { TRANSPORT } from '../packets/internet-layers.ts';
import type { PacketIndex } from '../packets/packet-index.ts';
import { append } from './append.ts';
import type { GuestProcesses, SocketUse } from './processes.ts';

/** Two guests' clocks, or a guest's and the capture's, differ by less. */
export const CLOCK_SECONDS = 1;

export interface Connection {
  /** `ADDRESS:PORT`. */
  client: string;
  server: string;
  wall: number;
  failed?: string;
  /** The processes on each end, in the order in which they came to it. */
  clients: SocketUse[];
  servers: SocketUse[];
  /** Its ends are matched by the client's port alone, since something on the way changed an address. */
  isTranslated?: true;
}

/** One conversation on one segment. */
export interface CapturedFlow {
  flow: number;
  /** Packet ids. */
  first: number;
  last: number;
}

export const portOf = (end: string): number => Number(end.slice(end.lastIndexOf(':') + 1));
export const addressOf = (end: string): string =>
  end.slice(0, end.lastIndexOf(':')).replace(/^\[|\]$/g, '');
const isLoopback = (end: string): boolean => end.startsWith('127.') || end.startsWith('[::1]');

function endOf({ flows }: PacketIndex, side: number): string {
  const address = flows.address(side);
  return `${address.includes(':') ? `[${address}]` : address}:${flows.port(side)}`;
}

/** Ports are used again, so it is the last that had begun by then. */
function latest<Item extends { wall: number }>(items: Item[] = [], wall: number): Item | undefined {
  return items.findLast((one) => one.wall <= wall + CLOCK_SECONDS);
}

export class Connections {
  readonly all: Connection[] = [];
  readonly #packets: PacketIndex;
  readonly #byEnds = new Map<string, Connection[]>();
  readonly #byUse = new Map<SocketUse, Connection>();
  /** By guest and port, since a UDP socket need not have an address or a peer. */
  readonly #senders = new Map<string, SocketUse[]>();
  #captured: Map<string, CapturedFlow[]> | undefined;

  constructor(guests: Iterable<GuestProcesses>, packets: PacketIndex) {
    this.#packets = packets;
    const uses = [...guests]
      .flatMap(({ sockets }) => sockets)
      .sort((one, other) => one.wall - other.wall);
    const byClientPort = new Map<number, Connection[]>();
    for (const use of uses) {
      if (use.proto === 'udp')
        append(this.#senders, `${use.process.guest} ${portOf(use.local)}`, use);
      else if (use.isOpening)
        append(byClientPort, portOf(use.local), this.#begin(use, use.local, use.remote));
    }
    const strangers = uses.filter((use) => use.proto === 'tcp' && !this.#join(use));
    for (const use of strangers) {
      if (this.#join(use)) continue;
      const dialled = isLoopback(use.local)
        ? undefined
        : latest(byClientPort.get(portOf(use.remote)), use.wall);
      const isTranslated =
        dialled?.servers.length === 0 && !dialled.failed && use.wall - dialled.wall < CLOCK_SECONDS;
      if (isTranslated) {
        dialled.isTranslated = true;
        append(this.#byEnds, this.#key(use, use.remote, use.local), dialled);
      } else this.#begin(use, use.remote, use.local);
      this.#join(use);
    }
  }

  of(use: SocketUse): Connection | undefined {
    return this.#byUse.get(use);
  }

  /** The first process on the sending end of a conversation's side, as it was at that time. */
  sender(side: number, wall: number): SocketUse | undefined {
    const { flows, names } = this.#packets;
    const transport = flows.transport(side >>> 1);
    if (transport === TRANSPORT.udp) {
      const uses = this.#senders.get(`${names.get(flows.address(side))} ${flows.port(side)}`);
      const use = latest(uses, wall);
      return use?.process.isAliveAt(wall - CLOCK_SECONDS) ? use : undefined;
    }
    if (transport !== TRANSPORT.tcp || this.all.length === 0) return undefined;
    const [own, other] = [endOf(this.#packets, side), endOf(this.#packets, side ^ 1)];
    return (
      latest(this.#byEnds.get(`${own} ${other}`), wall)?.clients[0] ??
      latest(this.#byEnds.get(`${other} ${own}`), wall)?.servers[0]
    );
  }

  /** Each TCP conversation that was captured. Its first packet's sender is taken for its client. */
  get captured(): Map<string, CapturedFlow[]> {
    if (this.#captured) return this.#captured;
    const packets = this.#packets;
    const found: CapturedFlow[] = [];
    this.#captured = new Map();
    for (const id of packets.order()) {
      const flow = packets.sides.get(id) >>> 1;
      if (packets.flows.transport(flow) !== TRANSPORT.tcp) continue;
      const known = found[flow] ?? { flow, first: id, last: id };
      if (!found[flow])
        append(
          this.#captured,
          `${endOf(packets, flow * 2)} ${endOf(packets, flow * 2 + 1)}`,
          known,
        );
      found[flow] = known;
      known.last = id;
    }
    return this.#captured;
  }

  /** One for each segment that it crossed. */
  flowsOf({
    client,
    server,
    wall,
  }: Pick<Connection, 'client' | 'server' | 'wall'>): CapturedFlow[] {
    const packets = this.#packets;
    return (this.captured.get(`${client} ${server}`) ?? []).filter(
      ({ first, last }) =>
        packets.wall(first) <= wall + CLOCK_SECONDS && packets.wall(last) >= wall - CLOCK_SECONDS,
    );
  }

  filterOf(flows: CapturedFlow[]): string | undefined {
    if (flows.length <= 1) return flows[0] && `conversation == ${flows[0].flow}`;
    return `conversation in {${flows.map(({ flow }) => flow).join(', ')}}`;
  }

  #key({ process }: SocketUse, client: string, server: string): string {
    return `${isLoopback(server) ? `${process.guest} ` : ''}${client} ${server}`;
  }

  #begin(use: SocketUse, client: string, server: string): Connection {
    const connection = {
      client,
      server,
      wall: use.wall,
      failed: use.failed,
      clients: [],
      servers: [],
    };
    append(this.#byEnds, this.#key(use, client, server), connection);
    this.all.push(connection);
    return connection;
  }

  #join(use: SocketUse): boolean {
    const { local, remote, wall } = use;
    const asClient = latest(this.#byEnds.get(this.#key(use, local, remote)), wall);
    const connection = asClient ?? latest(this.#byEnds.get(this.#key(use, remote, local)), wall);
    if (!connection) return false;
    (asClient ? connection.clients : connection.servers).push(use);
    this.#byUse.set(use, connection);
    return true;
  }
}
