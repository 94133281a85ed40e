import { type Cause, causesOf, commandOf } from './causes.ts';
import { portOf } from './connections.ts';
import type { Process } from './processes.ts';
import type { Scene } from './scene.ts';
import { hostsOf } from './steps.ts';
import type { Attempt } from './types.ts';

const MOST_WALKS = 5000;
const MOST_PORTS = 8;
const MOST_ATTEMPTS = 200;

/** The connections that a command led to, between two times, apart from those on the way. */
export function attemptsBeside(scene: Scene, way: Cause[], from: number, to: number): Attempt[] {
  const onTheWay = new Set(way.map((cause) => cause.kind === 'connection' && cause.connection));
  const isPlayers = new Map<Process, boolean>();
  const found = new Map<string, Attempt>();
  for (const connection of scene.connections.all) {
    const { wall, failed, clients } = connection;
    const process = clients[0]?.process;
    if (!process || wall < from || wall > to || onTheWay.has(connection)) continue;
    if (!isPlayers.has(process) && isPlayers.size < MOST_WALKS) {
      const by = commandOf(causesOf(scene, { process, after: wall, wall }))?.command.by;
      isPlayers.set(process, by !== undefined && by !== 'operator');
    }
    const [client, server] = hostsOf(scene, connection);
    if (!isPlayers.get(process) || client === server) continue;
    const outcome = failed ? 'blocked' : 'dead-end';
    const key = JSON.stringify([client, server, outcome]);
    const attempt = found.get(key) ?? {
      from: client,
      to: server,
      outcome,
      ports: [],
      count: 0,
      wall,
    };
    if (found.size < MOST_ATTEMPTS) found.set(key, attempt);
    attempt.count += 1;
    attempt.ports = [...new Set([...attempt.ports, portOf(connection.server)])]
      .sort((one, other) => one - other)
      .slice(0, MOST_PORTS);
  }
  return [...found.values()];
}
