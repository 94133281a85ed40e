/** A guest's processes as a tree, one process with its links, and the processes of a command. */
import { type Cause, causesOfBirth, commandOf } from './causes.ts';
import { type CapturedFlow, portOf } from './connections.ts';
import type { Process, SocketUse } from './processes.ts';
import type { Scene } from './scene.ts';
import { gist, hostsOf } from './steps.ts';
import type { ProcessDetail, ProcessKey, ProcessRow, ProcessTree } from './types.ts';
import type { Command } from './witnessed.ts';

const MOST_CONNECTIONS = 100;
const MOST_WALKS = 20_000;

export interface TreeQuery {
  guest: string;
  showsHelpers: boolean;
  /** By `start`, then `pid`. */
  closed: [number, number][];
  reveal?: ProcessKey;
  first: number;
  count: number;
}

/** Keeps the last tree, since a list asks for the same one as it scrolls. */
export class ProcessTrees {
  readonly #scene: Scene;
  #last: { key: string; order: Process[]; depths: number[]; folded: number } | undefined;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  page({ guest, showsHelpers, closed, reveal, first, count }: TreeQuery): ProcessTree {
    const key = JSON.stringify([guest, showsHelpers, closed]);
    if (this.#last?.key !== key)
      this.#last = { key, ...this.#flatten({ guest, showsHelpers, closed }) };
    const { order, depths, folded } = this.#last;
    const wanted = reveal && this.#scene.process(reveal);
    const place = wanted ? order.indexOf(wanted) : -1;
    const rows = order.slice(first, first + count).map((process, offset) => ({
      ...process.row,
      depth: depths[first + offset] ?? 0,
      hasChildren: process.children !== undefined,
      connections: process.sockets?.length ?? 0,
    }));
    return { total: order.length, rows, folded, revealed: place < 0 ? undefined : place };
  }

  #flatten({ guest, showsHelpers, closed }: Pick<TreeQuery, 'guest' | 'showsHelpers' | 'closed'>) {
    const all = this.#scene.guests.get(guest)?.all ?? [];
    const shut = new Set(closed.map(([start, pid]) => this.#scene.process({ guest, pid, start })));
    const tops = all.filter(({ parent }) => !parent).sort((one, other) => other.start - one.start);
    const waiting = tops.map((process): [Process, number] => [process, 0]);
    const [order, depths]: [Process[], number[]] = [[], []];
    let folded = 0;
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      const [process, depth] = next;
      const isShown = showsHelpers || !process.isHelper;
      if (isShown) order.push(process) && depths.push(depth);
      else folded += 1;
      const children = shut.has(process) && isShown ? [] : (process.children ?? []);
      for (const child of [...children].reverse()) waiting.push([child, depth + Number(isShown)]);
    }
    return { order, depths, folded };
  }
}

function connectionOf(
  scene: Scene,
  use: SocketUse,
): ProcessDetail['connections'][number] & { flows: CapturedFlow[] } {
  const { wall, local } = use;
  const connection = scene.connections.of(use);
  if (!connection) {
    const [guest, port] = [JSON.stringify(use.process.guest), portOf(local)];
    const filter = `udp.port == ${port} && ip.addr == ${guest}`;
    return { wall, text: `Sent UDP from port ${port}`, filter, flows: [] };
  }
  const [client, server] = hostsOf(scene, connection);
  const isServer = connection.servers.includes(use);
  const port = portOf(connection.server);
  const outcome = connection.failed ? `: ${connection.failed}` : '';
  const flows = scene.connections.flowsOf(connection);
  return {
    wall,
    text: isServer ? `From ${client}, on port ${port}` : `To ${server}, port ${port}${outcome}`,
    filter: scene.connections.filterOf(flows),
    peer: (isServer ? connection.clients : connection.servers)[0]?.process.row,
    flows,
  };
}

export function processDetail(scene: Scene, process: Process): ProcessDetail {
  const { sockets = [], parent, guest } = process;
  const causes = causesOfBirth(scene, process);
  const command = commandOf(causes)?.command;
  const basis = causes.some((cause) => cause.basis === 'inferred') ? 'inferred' : 'observed';
  const connections = sockets.slice(0, MOST_CONNECTIONS).map((use) => connectionOf(scene, use));
  const tcp = scene.connections.filterOf(connections.flatMap(({ flows }) => flows));
  const udp = connections
    .filter(({ flows }) => flows.length === 0)
    .flatMap(({ filter }) => filter ?? [])
    .slice(0, 10);
  const openings = scene.guests.get(guest)?.openings.filter((one) => one.process === process) ?? [];
  return {
    ...process.row,
    parent: parent?.row,
    command: command && { text: gist(command.text), wall: command.wall, basis },
    connections: connections.map(({ flows: _, ...rest }) => rest),
    connected: sockets.length,
    filter: [...(tcp ? [tcp] : []), ...udp].join(' || ') || undefined,
    files: openings.slice(0, MOST_CONNECTIONS).map(({ wall, path }) => ({ wall, path })),
  };
}

/** A line that was typed into a remote shell has its processes there, below the line that logged in. */
function isFrom(scene: Scene, causes: Cause[], command: Command): boolean {
  const root = commandOf(causes)?.command;
  if (root?.by !== 'terminal' || root.lane !== command.lane) return root === command;
  const [own] = causes;
  const start = own?.kind === 'process' ? own.process.start : 0;
  return (
    root === command ||
    (root.end <= command.wall &&
      isBelowRemoteShell(causes) &&
      scene.typed.get(root.lane)?.at(start, [])?.command === command)
  );
}

const isBelowRemoteShell = (causes: Cause[]): boolean =>
  causes.some(({ kind }) => kind === 'connection');

/** The programs that a command led to, on any guest, in time order. */
export function processesOf(
  scene: Scene,
  command: Command,
  most: number,
): { total: number; rows: ProcessRow[] } {
  const since = command.wall - 1;
  const born = [...scene.guests.values()]
    .flatMap(({ all }) =>
      all.filter(({ start, execution, isHelper }) => execution && !isHelper && start >= since),
    )
    .sort((one, other) => one.start - other.start)
    .slice(0, MOST_WALKS);
  const own = born.filter((process) => isFrom(scene, causesOfBirth(scene, process), command));
  return { total: own.length, rows: own.slice(0, most).map(({ row }) => row) };
}
