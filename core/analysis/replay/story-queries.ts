/** Answers what Replay asks about stories and processes, from the record's `Scene`. */
import { StudioError } from '../../base/errors.ts';
import { goalStory, type SoughtGoal } from '../story/goal-story.ts';
import { ProcessTrees, processDetail, processesOf } from '../story/process-views.ts';
import type { Scene } from '../story/scene.ts';
import type {
  Basis,
  ConversationProcesses,
  ProcessDetail,
  ProcessRow,
  ProcessTree,
  Story,
} from '../story/types.ts';
import type { Contents } from './contents.ts';
import { notInRecording } from './packet-queries.ts';
import type { Query } from './queries.ts';
import { typedCommands } from './typed-commands.ts';

const MOST_EFFECTS = 50;
const MOST_NAMED_LANES = 5;
const NEVER = Number.POSITIVE_INFINITY;

export class StoryQueries {
  readonly #contents: Contents;
  #kept: { scene: Scene; trees: ProcessTrees; stories: Map<string, Promise<Story>> } | undefined;

  constructor(contents: Contents) {
    this.#contents = contents;
  }

  get #current(): { scene: Scene; trees: ProcessTrees; stories: Map<string, Promise<Story>> } {
    const { scene } = this.#contents;
    if (this.#kept?.scene !== scene)
      this.#kept = { scene, trees: new ProcessTrees(scene), stories: new Map() };
    return this.#kept;
  }

  /** Every goal, with its challenge's place. Another tool's record has plants and no challenge. */
  goals(): (SoughtGoal & { challenge: number })[] {
    const { challenges, witnessed } = this.#contents;
    const played = challenges?.played() ?? [];
    if (played.length === 0) {
      const latest = new Map(witnessed.plants.map(({ goal, wall }) => [goal, wall]));
      return [...latest].map(([id, from]) => ({
        challenge: 0,
        id,
        planted: -NEVER,
        from,
        to: NEVER,
      }));
    }
    return played.flatMap(({ goals, started, ended }, challenge) => {
      const planted = played[challenge - 1]?.started ?? -NEVER;
      return goals.map((goal) => ({
        ...goal,
        challenge,
        planted,
        from: started,
        to: ended ?? NEVER,
      }));
    });
  }

  /** With no challenge named, it is the last in which the goal was achieved, or else was played. */
  story({ challenge, goal: id }: { challenge?: number; goal: string }): Promise<Story> {
    const goals = this.goals();
    const named = goals.filter(
      (one) => one.id === id && (challenge ?? one.challenge) === one.challenge,
    );
    const goal = named.findLast(({ wall }) => wall) ?? named.at(-1);
    if (!goal) {
      const ids = [...new Set(goals.map((one) => one.id))];
      const hint =
        ids.length > 0
          ? `Name one of: ${ids.slice(0, 20).join(', ')}.`
          : 'Name a record of a run that played a challenge.';
      throw new StudioError('not-in-recording', `This record has no goal "${id}".`, hint);
    }
    const { scene, stories } = this.#current;
    const key = `${goal.challenge} ${id}`;
    const story =
      stories.get(key) ?? goalStory(scene, goal).then((told) => this.#withGaps(told, goal));
    stories.set(key, story);
    return story;
  }

  /** What was not seen is no proof of anything where the record has a hole. */
  #withGaps(story: Story, { from, to }: SoughtGoal): Story {
    const holed = [...this.#contents.lanes.values()]
      .filter(({ gaps }) => gaps.some((gap) => gap.to >= from && gap.from <= to))
      .map(({ id }) => id);
    if (holed.length === 0) return story;
    const named =
      holed.slice(0, MOST_NAMED_LANES).join(', ') +
      (holed.length > MOST_NAMED_LANES ? ' and more' : '');
    return {
      ...story,
      unknowns: [
        ...story.unknowns,
        `Parts of ${named} were lost or withheld, so steps may be missing.`,
      ],
    };
  }

  tree(query: Query<'processTree'>): ProcessTree {
    return this.#current.trees.page(query);
  }

  process(key: Query<'process'>): ProcessDetail {
    const { scene } = this.#current;
    const process = scene.process(key);
    if (!process) throw notInRecording(`process ${key.pid} on "${key.guest}"`);
    return processDetail(scene, process);
  }

  /** By descent where the record holds that, and otherwise all that followed in time. */
  effects({ lane, wall }: Query<'effects'>): { total: number; rows: ProcessRow[]; basis: Basis } {
    const { scene } = this.#current;
    const command = scene.commands.find((one) => one.lane === lane && one.wall === wall);
    const isTied = command?.root ?? scene.witnessed.terminals.get(lane)?.pid;
    if (command && isTied && scene.guests.get(command.guest)?.hasLinks)
      return { ...processesOf(scene, command, MOST_EFFECTS), basis: 'observed' };
    const terminal = this.#contents.lanes.get(lane);
    const typed =
      terminal && typedCommands(this.#contents, terminal).find((one) => one.wall === wall);
    const followed = [...scene.guests.values()]
      .flatMap(({ all }) => all)
      .filter(
        ({ start, execution }) => execution && typed && start >= typed.from && start <= typed.to,
      )
      .sort((one, other) => one.start - other.start);
    const rows = followed.slice(0, MOST_EFFECTS).map(({ row }) => row);
    return { total: followed.length, rows, basis: 'inferred' };
  }

  /** `side` is the sender's. */
  processesAt(side: number, wall: number): ConversationProcesses {
    if (this.#contents.witnessed.links.size === 0) return {};
    const { connections } = this.#contents.scene;
    const [srcProcess, dstProcess] = [side, side ^ 1].map((end) => {
      const use = connections.sender(end, wall);
      return use?.process.rowAt(use.wall);
    });
    return { srcProcess, dstProcess };
  }
}
