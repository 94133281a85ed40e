/** How a goal was taken: chooses the deed that took it, and tells the way there and back. */
import { attemptsBeside } from './attempts.ts';
import { carriersOf, holds, type Sighting } from './carriers.ts';
import { type Cause, type Clues, causesOf, commandOf, type Deed } from './causes.ts';
import { guessCauses, guessDescent, guessReader } from './guesses.ts';
import type { Opening } from './processes.ts';
import type { Scene } from './scene.ts';
import { cited, stepsBack, stepsThere } from './steps.ts';
import type { Step, Story } from './types.ts';
import type { Hidden, Witnessed } from './witnessed.ts';

export interface SoughtGoal {
  id: string;
  type?: string;
  host?: string | null;
  /** When it latched. */
  wall?: number | null;
  /** Its secrets were planted after `planted`, and it could be taken until `to`. */
  planted: number;
  from: number;
  to: number;
}

type Plant = Witnessed['plants'][number];

/** The deed that took a goal. */
interface Taking {
  causes: Cause[];
  /** When the secret was read, at the earliest. */
  wall: number;
  read?: Step;
  /** Why the submission may have come another way. */
  doubt?: string;
}

const MOST_WALKS = 2000;
/** These are met by what did not happen. */
const WITHOUT_A_CHAIN = new Set(['detection', 'stealth', 'evade', 'lotl']);
const UNSEEN_RETURN = 'The record does not show the value reaching the player by this way.';

const isPlayers = (causes: Cause[]): boolean =>
  (commandOf(causes)?.command.by ?? 'operator') !== 'operator';

class Teller {
  readonly #scene: Scene;
  readonly #goal: SoughtGoal;
  readonly #plant: Plant | undefined;
  readonly #submission: Hidden | undefined;
  readonly #until: number;
  readonly #unknowns: string[] = [];
  #sightings: Sighting[] = [];
  #clues: Clues = { carriers: new Set() };

  constructor(scene: Scene, goal: SoughtGoal) {
    const { id, planted, from, to } = goal;
    const { plants, accepted } = scene.witnessed;
    this.#scene = scene;
    this.#goal = goal;
    this.#plant = plants.findLast(
      (one) => one.goal === id && one.wall > planted && one.wall <= from,
    );
    this.#submission = accepted.find(
      (one) => one.goal === id && one.wall >= from && one.wall <= to,
    );
    this.#until = this.#submission?.wall ?? goal.wall ?? to;
  }

  async tell(): Promise<Story> {
    const [scene, value] = [this.#scene, this.#plant ?? this.#submission];
    const range = { from: this.#goal.from, to: this.#until };
    const { sightings, isComplete } = await carriersOf(scene.packets, value ? [value] : [], range);
    if (!isComplete)
      this.#unknowns.push('Only the last of the packets were searched for the secret.');
    this.#sightings = sightings;
    const carriers = new Set(sightings.map(({ packet }) => scene.packets.sides.get(packet) >>> 1));
    this.#clues = { carriers, secret: value?.sha256 };
    const taking = this.#taking();
    const { causes = [], read, wall = 0 } = taking ?? {};
    if (taking && !commandOf(causes))
      this.#unknowns.push('The record cannot tell which command, if any, led to the first step.');
    const back = value ? await stepsBack(scene, causes, wall, sightings) : [];
    // An opening is heard of a little late, and its secret cannot have left before it.
    if (read && back[0]) read.wall = Math.max(wall, Math.min(read.wall, back[0].wall));
    const steps = [
      ...stepsThere(scene, causes),
      ...(read ? [read] : []),
      ...back,
      ...this.#lastStep(taking),
    ];
    for (const [place, step] of steps.entries())
      step.wall = Math.max(step.wall, steps[place - 1]?.wall ?? 0);
    for (const guest of scene.witnessed.machines)
      if (steps.some((step) => step.guest === guest))
        this.#unknowns.push(`${guest} is a VM, so its steps are its own kernel's word.`);
    const attempts = attemptsBeside(scene, causes, range.from, range.to);
    return { goal: this.#goal.id, steps, attempts, unknowns: this.#unknowns };
  }

  #taking(): Taking | undefined {
    const [plant, { type = '', host, wall }] = [this.#plant, this.#goal];
    if (plant?.isFile)
      return this.#scene.guests.get(plant.guest)?.hasLinks
        ? this.#read(plant)
        : this.#guessedRead(plant);
    if (this.#submission) return this.#answer(this.#submission);
    if (WITHOUT_A_CHAIN.has(type))
      return this.#cannot('It is judged on the whole run, so no one chain took it.');
    return host && wall ? this.#lastVisit(host, wall) : this.#cannot('It was not achieved.');
  }

  #cannot(why: string): undefined {
    this.#unknowns.push(why);
  }

  #shows(causes: Cause[]): boolean {
    const command = commandOf(causes)?.command;
    const value = this.#plant ?? this.#submission;
    if (!command || !value) return false;
    // What is typed into a remote shell is printed in the same terminal, by a later line.
    const terminal =
      command.by === 'terminal' ? this.#scene.witnessed.terminals.get(command.lane) : undefined;
    const isShown = terminal?.secrets.some(
      ({ sha256, wall }) => sha256 === value.sha256 && wall >= command.wall,
    );
    return (
      isShown ||
      command.secrets.includes(value.sha256) ||
      (!this.#plant && holds(command.stdout ?? '', value))
    );
  }

  #read({ guest, path, wall }: Plant): Taking | undefined {
    const openings = (this.#scene.guests.get(guest)?.openings ?? []).filter(
      (one) => one.path === path && one.wall >= wall && one.after <= this.#until,
    );
    const ways = openings
      .slice(-MOST_WALKS)
      .map((opening) => ({ opening, causes: causesOf(this.#scene, opening, this.#clues) }));
    const shown = ways.find(({ causes }) => this.#shows(causes));
    const way =
      shown ??
      ways.findLast(({ causes }) => isPlayers(causes)) ??
      (this.#submission && ways.at(-1));
    if (!way) {
      const by = openings.length > 0 ? 'that a command led to' : `on ${guest}`;
      return this.#cannot(`No process ${by} was seen to open ${path}.`);
    }
    const isOnlyWay = openings.every(({ process }) => process === way.opening.process);
    const doubt = shown || isOnlyWay ? undefined : UNSEEN_RETURN;
    return {
      causes: way.causes,
      wall: way.opening.after,
      read: this.#readStep(way.opening),
      doubt,
    };
  }

  #readStep({ process, path, wall, citation }: Opening): Step {
    const { name, line } = process.rowAt(process.whileRunning(wall));
    return {
      kind: 'file',
      guest: process.guest,
      wall,
      text: `${name} on ${process.guest} opens ${path}`,
      quote: line || undefined,
      basis: 'observed',
      cites: cited(citation, this.#plant?.citation),
      process: process.key,
    };
  }

  #guessedRead(plant: Plant): Taking | undefined {
    const scene = this.#scene;
    const { guest, path } = plant;
    const seen = this.#sightings[0] && scene.packets.wall(this.#sightings[0].packet);
    const reader = guessReader(scene, plant, seen ?? this.#until);
    if (!reader && !seen && !this.#submission)
      return this.#cannot(`Nothing shows that ${path} was read.`);
    this.#unknowns.push(
      `This record does not say who opened a file or a connection on ${guest}, so times and names stand in.`,
    );
    const wall = reader?.start ?? seen ?? this.#until;
    const causes = [
      ...(reader ? guessDescent(scene, reader, plant.wall) : []),
      ...guessCauses(scene, guest, wall, plant.wall, this.#clues),
    ];
    const read: Step = {
      kind: 'file',
      guest,
      wall,
      text: `${reader?.name ?? 'Something'} on ${guest} reads ${path}`,
      basis: 'inferred',
      doubt: reader ? 'Its command line names the file.' : 'The secret was seen later.',
      cites: cited(reader?.execution?.citation, plant.citation),
      process: reader?.key,
    };
    return { causes, wall, read, doubt: UNSEEN_RETURN };
  }

  /** An answer, or what a script planted, was in no file of ours, so its way is the one that it was seen to come back by. */
  #answer(submission: Hidden): Taking | undefined {
    const { packets, connections, commands } = this.#scene;
    const ways = this.#sightings.slice(-MOST_WALKS).flatMap(({ packet }) => {
      const wall = packets.wall(packet);
      const process = connections.sender(packets.sides.get(packet), wall)?.process;
      const causes = process
        ? causesOf(this.#scene, { process, after: wall, wall }, this.#clues)
        : [];
      return isPlayers(causes) ? [{ causes, wall }] : [];
    });
    const shown = ways.find(
      ({ causes }) => this.#shows(causes) || commandOf(causes)?.command.by === 'terminal',
    );
    if (ways.length > 0) return shown ?? { ...(ways[0] as Taking), doubt: UNSEEN_RETURN };
    const command = commands.findLast(
      ({ wall, secrets, stdout = '' }) =>
        wall <= submission.wall &&
        (secrets.includes(this.#clues.secret ?? '') || holds(stdout, submission)),
    );
    if (!command)
      return this.#cannot('The answer was seen in no packet and in no output of a command.');
    this.#unknowns.push(
      'The answer crossed the range in no packet that can be read, so the record cannot tell where it came from.',
    );
    return { causes: [{ kind: 'command', command, basis: 'observed' }], wall: command.wall };
  }

  /** For a goal that is met by what happens to a host. */
  #lastVisit(host: string, wall: number): Taking | undefined {
    const { all, sockets = [] } = this.#scene.guests.get(host) ?? {};
    const deeds: Deed[] = [
      ...sockets.map(({ process, wall }) => ({ process, wall, after: wall })),
      ...(all ?? []).map((process) => ({ process, wall: process.start, after: process.start })),
    ].filter((deed) => deed.wall >= this.#goal.from && deed.wall <= wall && !deed.process.isHelper);
    for (const deed of deeds.sort((one, other) => other.wall - one.wall).slice(0, MOST_WALKS)) {
      const causes = causesOf(this.#scene, deed);
      if (isPlayers(causes)) return { causes, wall: deed.wall };
    }
    return this.#cannot(`No command was seen to reach ${host} before the goal was met.`);
  }

  #lastStep(taking: Taking | undefined): Step[] {
    const { id, wall, host } = this.#goal;
    const submission = this.#submission;
    if (!submission) {
      if (!taking || !wall) return [];
      const doubt = `This is the last thing that a command did on ${host} before the goal was met.`;
      const cites = this.#scene.witnessed.latches
        .filter((one) => one.goal === id)
        .map((one) => one.citation);
      return [
        {
          kind: 'submission',
          guest: host ?? null,
          wall,
          text: `The goal ${id} is met`,
          basis: 'inferred',
          doubt,
          cites,
        },
      ];
    }
    const doubt = taking?.doubt;
    return [
      {
        kind: 'submission',
        guest: (taking && commandOf(taking.causes)?.command.guest) ?? null,
        wall: submission.wall,
        text: `The player submits it for ${id}`,
        basis: doubt ? 'inferred' : 'observed',
        doubt,
        cites: [submission.citation],
      },
    ];
  }
}

export function goalStory(scene: Scene, goal: SoughtGoal): Promise<Story> {
  return new Teller(scene, goal).tell();
}
