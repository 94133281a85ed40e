/** Walks back from something that a process did to the command that led to it. */
import { posix } from 'node:path';
import type { Citation } from '../citation.ts';
import { CLOCK_SECONDS, type Connection } from './connections.ts';
import { type Execution, JITTER_SECONDS, type Process, type SocketUse } from './processes.ts';
import type { Scene } from './scene.ts';
import type { Basis } from './types.ts';
import { type Command, wordsIn } from './witnessed.ts';

interface Grounds {
  basis: Basis;
  doubt?: string;
}

/** `acted` is when the process, or the one at the connection's far end, did what came next. */
export type Cause = Grounds &
  (
    | { kind: 'process'; process: Process; acted: number }
    | { kind: 'command'; command: Command }
    | { kind: 'connection'; connection: Connection; isCallback: boolean; acted: number }
    | { kind: 'handover'; server: Process; wall: number; citation: Citation }
  );

/** Something that a process did, between two times. */
export interface Deed {
  process: Process;
  after: number;
  wall: number;
  /** What a shell on the far side was told to run. */
  asked?: string;
  /** Those of the child that it started. */
  words?: string[];
}

/** What tells apart the clients of a process that was serving several. */
export interface Clues {
  /** Conversations that carried the secret in clear. */
  carriers: ReadonlySet<number>;
  secret?: string;
}

/** A way by which a process may have been told to act. */
interface Inlet {
  wall: number;
  /** Undefined when its far end was not witnessed. */
  peer: Process | undefined;
  cause: Cause;
  connection?: Connection;
}

const NO_CLUES: Clues = { carriers: new Set() };
const SHELLS = /^-?(a|ba|da|k|z)?sh$/;
/** Bounds the walk of a record that was made to send it in circles, or down every branch. */
const MOST_VISITS = 2000;
/** Of one process's connections, before the moment in question. */
const MOST_INLETS = 1000;
const MOST_COMPARED = 20;

export function firstArgv({ execution }: Process): string[] {
  let first: Execution | undefined = execution;
  while (first?.before) first = first.before;
  return wordsIn(first?.line.argv);
}

/** The text of `sh -c TEXT`, which the shell may then have replaced itself with. */
function shellText(process: Process): string | undefined {
  const [program = '', flag, text] = firstArgv(process);
  return SHELLS.test(posix.basename(program)) && flag === '-c' ? text : undefined;
}

/** One that takes its commands from a terminal or a socket. */
export function isListeningShell(process: Process, wall: number): boolean {
  const [program = '', ...words] = process.argvAt(wall);
  return (
    SHELLS.test(posix.basename(program)) && words.every((word) => /^(-[ils]+|--\w+)$/.test(word))
  );
}

export function commandOf(causes: Cause[]): (Cause & { kind: 'command' }) | undefined {
  return causes.findLast((cause) => cause.kind === 'command');
}

const recent = <Item extends { wall: number }>(items: Item[] = [], wall: number): Item[] =>
  items.filter((item) => item.wall <= wall + JITTER_SECONDS).slice(-MOST_INLETS);

/** A connection can be handed down, so its holder is the last to have come to it that still lived. */
function holder(uses: SocketUse[], { wall, after }: Deed): Process | undefined {
  const come = uses.filter((use, place) => place === 0 || use.wall <= wall + JITTER_SECONDS);
  return (come.findLast(({ process }) => process.isAliveAt(after)) ?? come.at(-1))?.process;
}

class Walk {
  readonly #scene: Scene;
  readonly #clues: Clues;
  #visits = 0;

  constructor(scene: Scene, clues: Clues) {
    this.#scene = scene;
    this.#clues = clues;
  }

  /** From the process backwards. `crossed` holds what this way has been through. */
  from(first: Deed, crossed: ReadonlySet<object>, names: string[] = []): Cause[] {
    const causes: Cause[] = [];
    const isWitnessed = this.#scene.guests.get(first.process.guest)?.hasLinks;
    const basis = isWitnessed ? 'observed' : 'inferred';
    for (let deed = first; ++this.#visits < MOST_VISITS; ) {
      const { process } = deed;
      const { parent, start, command } = process;
      causes.push({ kind: 'process', process, acted: deed.wall, basis });
      names = [...names, process.name];
      const further = this.#through(deed, crossed, names);
      if (further) return [...causes, ...further];
      if (command) return [...causes, { kind: 'command', command, basis }];
      if (process.terminal !== undefined) {
        const tie = this.#scene.typed.get(process.terminal)?.at(deed.wall, names, deed.words);
        const doubt = tie?.basis === 'inferred' ? 'Several lines were typed ahead.' : undefined;
        return tie ? [...causes, { kind: 'command', ...tie, doubt }] : causes;
      }
      if (!parent) break;
      deed = {
        process: parent,
        after: start,
        wall: start,
        asked: shellText(process),
        words: firstArgv(process),
      };
    }
    return causes;
  }

  /** A server may start a program, or dial onwards, for a connection that it has yet to read. */
  #unread({ process, wall }: Deed): SocketUse[] {
    const { connections, witnessed } = this.#scene;
    const first = process.sockets?.find((use) => connections.of(use)?.servers.includes(use));
    const connection = first && connections.of(first);
    if (!connection || first.wall <= wall + JITTER_SECONDS) return [];
    const [dialler] = connection.clients;
    const hasOneClock =
      dialler && ![dialler.process, process].some(({ guest }) => witnessed.machines.has(guest));
    return connection.wall <= wall + (hasOneClock ? JITTER_SECONDS : CLOCK_SECONDS) ? [first] : [];
  }

  #inlets(deed: Deed): Inlet[] {
    const { process, wall, after: acted } = deed;
    const isShell = process.sockets !== undefined && isListeningShell(process, wall);
    const remote = [...recent(process.sockets, wall), ...this.#unread(deed)].flatMap(
      (use): Inlet[] => {
        const connection = this.#scene.connections.of(use);
        const isCallback = !connection?.servers.includes(use);
        if (!connection || connection.failed || (isCallback && !isShell)) return [];
        const peer = holder(isCallback ? connection.servers : connection.clients, deed);
        const doubt =
          connection.isTranslated && 'An address was changed on the way: only the port matches.';
        const grounds: Grounds = doubt ? { basis: 'inferred', doubt } : { basis: 'observed' };
        const cause: Cause = { kind: 'connection', connection, isCallback, acted, ...grounds };
        return [{ wall: use.wall, peer, connection, cause }];
      },
    );
    const local = recent(process.clients, wall).map(({ client, wall, citation }): Inlet => {
      const cause: Cause = { kind: 'handover', server: process, wall, citation, basis: 'observed' };
      return { wall, peer: client, cause };
    });
    return [...remote, ...local].sort((one, other) => other.wall - one.wall);
  }

  #isOpen({ peer, connection }: Inlet, wall: number): boolean {
    if (peer && !peer.isAliveAt(wall)) return false;
    const flows = connection ? this.#scene.connections.flowsOf(connection) : [];
    const { packets } = this.#scene;
    return (
      flows.length === 0 || flows.some(({ last }) => packets.wall(last) >= wall - JITTER_SECONDS)
    );
  }

  /** What led to a deed by way of a connection. Undefined if nobody was connected to its process. */
  #through(deed: Deed, crossed: ReadonlySet<object>, names: string[]): Cause[] | undefined {
    const { process, after, asked } = deed;
    if (!process.sockets && !process.clients) return undefined;
    const wasAsked = (client?: Process): boolean =>
      asked !== undefined && client?.argvAt(deed.wall).join(' ').endsWith(` ${asked}`) === true;
    // An SSH client that shares its connection has a session of its own too.
    if (wasAsked(process)) return undefined;
    const inlets = this.#inlets(deed).filter(
      ({ peer, connection }) => !crossed.has(connection ?? peer ?? process) && peer !== process,
    );
    const openAt = (wall: number): Inlet[] => inlets.filter((inlet) => this.#isOpen(inlet, wall));
    const strictly = openAt(after);
    const open =
      strictly.length > 0
        ? strictly
        : openAt(after - CLOCK_SECONDS).filter(({ connection }) => connection);
    const carrying = open.filter(
      ({ connection }) =>
        connection &&
        this.#scene.connections
          .flowsOf(connection)
          .some(({ flow }) => this.#clues.carriers.has(flow)),
    );
    const likely =
      [carrying, open.filter(({ peer }) => wasAsked(peer)), open].find((some) => some.length > 0) ??
      [];
    const ways = likely.slice(0, MOST_COMPARED).flatMap(({ peer, connection, cause }) => {
      const passed = new Set([...crossed, connection ?? peer ?? process, process]);
      const before = peer ? this.from({ ...deed, process: peer }, passed, names) : [];
      // A guest's own services talk to each other all the time.
      return connection || commandOf(before) ? [{ peer, causes: [cause, ...before] }] : [];
    });
    const { secret = '' } = this.#clues;
    const showing = ways.filter(({ causes }) =>
      commandOf(causes)?.command.secrets.includes(secret),
    );
    const rivals = showing.length > 0 ? showing : ways;
    const best = rivals.find(({ causes }) => commandOf(causes)) ?? rivals[0];
    if (!best) return undefined;
    const isAlone =
      likely.length <= MOST_COMPARED && rivals.every(({ peer }) => peer && peer === best.peer);
    if (rivals.length === 1 || isAlone) return best.causes;
    const doubt = `${process.name} was serving ${likely.length} clients at that moment, and the record cannot tell which of them asked.`;
    const [cause, ...before] = best.causes as [Cause, ...Cause[]];
    return [{ ...cause, basis: 'inferred', doubt }, ...before];
  }
}

/** The process first, and last whatever is furthest back: a command, if one led to it. */
export function causesOf(scene: Scene, deed: Deed, clues: Clues = NO_CLUES): Cause[] {
  return new Walk(scene, clues).from(deed, new Set());
}

/** What led to a process being started. */
export function causesOfBirth(scene: Scene, process: Process): Cause[] {
  return causesOf(scene, { process, after: process.start, wall: process.start });
}
