/**
 * What a record's processes, commands and connections have to do with each other. `causes` walks
 * that back from any process, and `goal-story` chooses where to start and has `steps` word it.
 */
import type { PacketIndex } from '../packets/packet-index.ts';
import { claimProcesses, TypedCommands, type TypedLine } from './commands.ts';
import { Connections } from './connections.ts';
import { GuestProcesses, type Process } from './processes.ts';
import type { ProcessKey } from './types.ts';
import type { Command, Witnessed } from './witnessed.ts';

export class Scene {
  readonly witnessed: Witnessed;
  readonly packets: PacketIndex;
  readonly guests = new Map<string, GuestProcesses>();
  readonly connections: Connections;
  /** By lane. */
  readonly typed = new Map<string, TypedCommands>();
  /** A player's and those typed, in time order. */
  readonly commands: Command[];

  constructor(witnessed: Witnessed, packets: PacketIndex, linesIn: (lane: string) => TypedLine[]) {
    this.witnessed = witnessed;
    this.packets = packets;
    for (const guest of new Set([...witnessed.execs.keys(), ...witnessed.links.keys()])) {
      const processes = new GuestProcesses(guest, witnessed);
      claimProcesses(guest, processes, witnessed);
      this.guests.set(guest, processes);
    }
    this.connections = new Connections(this.guests.values(), packets);
    for (const [lane, terminal] of witnessed.terminals)
      this.typed.set(lane, new TypedCommands(lane, terminal, linesIn(lane)));
    this.commands = [
      ...witnessed.commands.filter(({ by }) => by === 'player'),
      ...[...this.typed.values()].flatMap(({ commands }) => commands),
    ].sort((one, other) => one.wall - other.wall);
  }

  process({ guest, pid, start }: ProcessKey): Process | undefined {
    return this.guests.get(guest)?.find(pid, start);
  }
}
