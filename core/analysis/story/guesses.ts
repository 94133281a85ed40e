/** Where the witness saw no links, as in an older record or another tool's, times and names stand in. */
import { posix } from 'node:path';
import { type Cause, type Clues, causesOfBirth } from './causes.ts';
import { addressOf, CLOCK_SECONDS, type Connection } from './connections.ts';
import { AT_THE_END, type Process } from './processes.ts';
import type { Scene } from './scene.ts';

const MOST_HOPS = 8;
/** A client opens its connection soon after it starts. */
const DIALLING_SECONDS = 10;

const byTime = (doubt: string): Pick<Cause, 'basis' | 'doubt'> => ({ basis: 'inferred', doubt });

/** The last program that was given a file's name, between two times. */
export function guessReader(
  scene: Scene,
  { guest, path, wall }: { guest: string; path: string; wall: number },
  until: number,
): Process | undefined {
  const name = posix.basename(path);
  return scene.guests
    .get(guest)
    ?.all.findLast(
      ({ start, argv }) =>
        start > wall && start <= until && argv.some((word) => word.includes(name)),
    );
}

/** The connection into a guest that was open at that time: one that carried the secret, or else the newest. */
function guessInlet(
  scene: Scene,
  guest: string,
  wall: number,
  clues: Clues,
): Connection | undefined {
  const { packets, connections } = scene;
  const found = [...connections.captured].flatMap(([ends, flows]) => {
    const [client = '', server = ''] = ends.split(' ');
    const isInto = packets.names.size === 0 || packets.names.get(addressOf(server)) === guest;
    return (isInto ? flows : []).flatMap(({ flow, first, last }) => {
      const isCarrier = clues.carriers.has(flow);
      const isOpen = packets.wall(first) <= wall && packets.wall(last) >= wall - CLOCK_SECONDS;
      // With no plan, nothing else says whose address is whose.
      const isLikely = isCarrier || (isOpen && packets.names.size > 0);
      return isLikely ? [{ client, server, wall: packets.wall(first), isCarrier }] : [];
    });
  });
  const best = found
    .sort((one, other) => +one.isCarrier - +other.isCarrier || one.wall - other.wall)
    .at(-1);
  return (
    best && { client: best.client, server: best.server, wall: best.wall, clients: [], servers: [] }
  );
}

/** A process and those of its ancestors that were seen to run a program since `since`. */
export function guessDescent(scene: Scene, process: Process, since: number): Cause[] {
  return causesOfBirth(scene, process)
    .filter(
      (cause) => cause.kind === 'process' && cause.process.execution && cause.process.start > since,
    )
    .map((cause) => ({
      ...cause,
      acted: AT_THE_END,
      ...byTime('This record does not hold the descent of its processes.'),
    }));
}

/** What may have led to something on a guest at that time, furthest back last. */
export function guessCauses(
  scene: Scene,
  first: string,
  wall: number,
  since: number,
  clues: Clues,
): Cause[] {
  const causes: Cause[] = [];
  const visited = new Set<string>();
  for (let guest: string | undefined = first; visited.size < MOST_HOPS; ) {
    const command = scene.commands.findLast(
      (one) => one.wall <= wall && (guest ?? one.guest) === one.guest,
    );
    if (command)
      return [
        ...causes,
        { kind: 'command', command, ...byTime('It was the last command before.') },
      ];
    if (guest === undefined || visited.has(guest)) break;
    visited.add(guest);
    const connection = guessInlet(scene, guest, wall, clues);
    guest = connection && scene.packets.names.get(addressOf(connection.client));
    if (!connection) continue;
    const grounds = byTime('It carried the secret, or was open at that time.');
    causes.push({ kind: 'connection', connection, isCallback: false, acted: wall, ...grounds });
    const client = scene.guests
      .get(guest ?? '')
      ?.all.findLast(
        ({ start, execution }) =>
          execution && start <= connection.wall && start > connection.wall - DIALLING_SECONDS,
      );
    if (client) causes.push(...guessDescent(scene, client, since));
  }
  return causes;
}
