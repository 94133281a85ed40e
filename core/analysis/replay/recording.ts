/**
 * Answers Replay's questions about a record, a capture or a cast. `load-recording` opens one, and
 * `record-reader` and `stream-lines` fill its `Contents`: a lane of moments for each stream, with
 * packets in `../packets` and screens in `../terminal`. The studio asks through `replay.worker`.
 */
import { writePrivately } from '../../base/files.ts';
import { FILTER_NAMES } from '../packets/fields.ts';
import { followStream } from '../packets/follow-stream.ts';
import { pcapngOf } from '../packets/pcapng-writer.ts';
import type { Conversation, FollowedStream, PacketDetail, PacketRow } from '../packets/types.ts';
import type { TimeRange } from '../series.ts';
import { countBefore, countUntil, histogram, type Series, seriesOf } from '../series.ts';
import type {
  Basis,
  ConversationProcesses,
  Message,
  ProcessDetail,
  ProcessRow,
  ProcessTree,
  Story,
} from '../story/types.ts';
import type { Track } from '../terminal/track.ts';
import type { Screen } from '../terminal/types.ts';
import { Contents, type LaneContents } from './contents.ts';
import { goalPackets } from './goal-packets.ts';
import { notInRecording, PacketQueries } from './packet-queries.ts';
import type { Export, Query } from './queries.ts';
import { hitsIn } from './search.ts';
import { StoryQueries } from './story-queries.ts';
import { summarise, toleranceOf } from './summary.ts';
import { timelineLines } from './timeline-export.ts';
import { typedCommands } from './typed-commands.ts';
import type { GoalPackets, LaneDrawing, Moment, Summary, TypedCommand } from './types.ts';

export interface Page<Row> {
  total: number;
  rows: Row[];
}

const MOST_LABELLED = 150;
const MOST_LISTED = 500;
const MOST_COMMANDS = 20_000;
const MESSAGE_CHARACTERS = 8000;
const TRAFFIC_SECONDS = 1;

function within({ moments }: LaneContents, { from, to }: TimeRange): Moment[] {
  const times = seriesOf(moments);
  return moments.slice(countBefore(times, from), countUntil(times, to));
}

function earliest<Row extends Moment>(rows: Row[], most: number): Page<Row> {
  return {
    total: rows.length,
    rows: rows.sort((left, right) => left.wall - right.wall).slice(0, most),
  };
}

/**
 * No answer is more than a view can show. What needs a large library is loaded when it is asked
 * for, so that a capture opens at once.
 */
export class Recording {
  readonly contents = new Contents();
  readonly selections = new PacketQueries(this.contents.packets);
  readonly stories = new StoryQueries(this.contents);
  /** What its findings are kept under. */
  notebook: string;
  readonly #identity: Pick<Summary, 'kind' | 'location'>;
  #revision = 0;

  constructor(identity: Pick<Summary, 'kind' | 'location'>) {
    this.#identity = identity;
    this.notebook = identity.location;
  }

  summary(): Summary {
    const summary = summarise(this.contents);
    return {
      ...this.#identity,
      ...summary,
      notebook: this.notebook,
      revision: ++this.#revision,
      dated: summary.start > 0,
      dissects: this.selections.wireshark.program !== undefined,
    };
  }

  get #lanes(): LaneContents[] {
    return [...this.contents.lanes.values()];
  }

  #timesIn({ kind, name, track, moments }: LaneContents): Series {
    return kind === 'segment' ? this.selections.timesOn(name) : (track?.times ?? seriesOf(moments));
  }

  #terminal(id: string): LaneContents & { track: Track } {
    const lane = this.contents.lanes.get(id);
    if (!lane?.track) throw notInRecording(`terminal "${id}"`);
    return lane as LaneContents & { track: Track };
  }

  #isHelper({ name: guest }: LaneContents, { pid, wall: start }: Moment): boolean {
    if (pid === undefined || !this.contents.witnessed.links.has(guest)) return false;
    return this.contents.scene.process({ guest, pid, start })?.isHelper === true;
  }

  timeline({ from, to, bins }: Query<'timeline'>): LaneDrawing[] {
    return this.#lanes.map((lane) => {
      const moments =
        lane.kind === 'stages'
          ? lane.moments.filter(({ wall, end = wall }) => wall <= to && end >= from)
          : within(lane, { from, to });
      const labelled =
        moments.length > MOST_LABELLED ? moments.filter(({ kind }) => kind === 'marker') : moments;
      return {
        lane: lane.id,
        counts: histogram(this.#timesIn(lane), from, to, bins),
        moments: labelled.slice(0, MOST_LABELLED).filter((one) => !this.#isHelper(lane, one)),
      };
    });
  }

  async screen({ lane: id, wall, withEcho }: Query<'screen'>): Promise<Screen> {
    const lane = this.#terminal(id);
    const { Player } = await import('../terminal/player.ts');
    lane.player ??= new Player(lane.track);
    const coming = withEcho
      ? within(lane, { from: wall, to: wall + toleranceOf(this.contents).seconds })
      : [];
    const echoed = coming.find(({ prompted }) => prompted !== undefined && prompted <= wall);
    return lane.player.screenAt(echoed?.wall ?? wall);
  }

  commands(): Page<TypedCommand> {
    const found = this.#lanes.flatMap((lane) => typedCommands(this.contents, lane));
    return earliest(found, MOST_COMMANDS);
  }

  /** When the next, or the previous, thing happened in any lane. */
  step({ wall, direction }: Query<'step'>): number | null {
    const neighbours = this.#lanes.flatMap((lane) => {
      const times = this.#timesIn(lane);
      const place = direction > 0 ? countUntil(times, wall) : countBefore(times, wall) - 1;
      return place >= 0 && place < times.length ? [times.get(place)] : [];
    });
    return neighbours.length === 0 ? null : (direction > 0 ? Math.min : Math.max)(...neighbours);
  }

  /** `total` is above the number of rows when there are more, but they are not all counted. */
  async search({ text }: Query<'search'>): Promise<Page<Moment>> {
    const how = { most: MOST_LISTED + 1, withPackets: this.#identity.kind === 'capture' };
    return earliest(await hitsIn(this.contents, text, how), MOST_LISTED);
  }

  /** Packets on each segment in the second up to then. */
  traffic({ wall }: Query<'traffic'>): [segment: string, packets: number][] {
    return this.contents.packets.segments.map((segment) => {
      const times = this.selections.timesOn(segment);
      return [segment, countUntil(times, wall) - countUntil(times, wall - TRAFFIC_SECONDS)];
    });
  }

  /** How many of the selected packets have passed by then. */
  async locate(query: Query<'locate'>): Promise<{ passed: number; total: number }> {
    const ids = await this.selections.select(query);
    return {
      passed: countUntil(this.contents.packets.timesOf(ids), query.wall),
      total: ids.length,
    };
  }

  async packets({
    first,
    count,
    isBare,
    ...selection
  }: Query<'packets'>): Promise<Page<PacketRow>> {
    const ids = await this.selections.select(selection);
    return {
      total: ids.length,
      rows: await this.selections.rows(ids.subarray(first, first + count), isBare),
    };
  }

  async fieldNames({ start }: Query<'fieldNames'>): Promise<string[]> {
    const own = FILTER_NAMES.filter((name) => name.startsWith(start));
    return [...new Set([...own, ...(await this.selections.wireshark.fieldNames(start))])];
  }

  async conversations(
    query: Query<'conversations'>,
  ): Promise<Page<Conversation & ConversationProcesses>> {
    const { first, count, largest } = query;
    const { length: total, get } = await this.selections.conversations(query, largest);
    const length = Math.max(0, Math.min(count, total - first));
    return {
      total,
      rows: Array.from({ length }, (_, place) => this.withProcesses(get(first + place))),
    };
  }

  withProcesses(one: Conversation): Conversation & ConversationProcesses {
    if (this.contents.witnessed.links.size === 0) return one;
    return Object.assign(one, this.stories.processesAt(one.flow * 2, one.start));
  }

  async packet({ packet }: Query<'packet'>): Promise<PacketDetail & ConversationProcesses> {
    const { packets } = this.contents;
    if (packet >= packets.length) throw notInRecording(`packet ${packet}`);
    const processes = this.stories.processesAt(packets.sides.get(packet), packets.wall(packet));
    return { ...(await this.selections.detail(packet)), ...processes };
  }

  story(query: Query<'story'>): Promise<Story> {
    return this.stories.story(query);
  }

  processTree(query: Query<'processTree'>): ProcessTree {
    return this.stories.tree(query);
  }

  process(query: Query<'process'>): ProcessDetail {
    return this.stories.process(query);
  }

  effects(query: Query<'effects'>): Page<ProcessRow> & { basis: Basis } {
    return this.stories.effects(query);
  }

  transcript(): Page<Message> {
    const { messages } = this.contents.witnessed;
    const cut = (text: string): string =>
      text.length > MESSAGE_CHARACTERS ? `${text.slice(0, MESSAGE_CHARACTERS)} …` : text;
    const rows = messages.slice(0, MOST_COMMANDS).map(({ text, reasoning, calls, ...rest }) => ({
      ...rest,
      text: cut(text),
      reasoning: reasoning && cut(reasoning),
      calls: calls.map((call) => ({ ...call, text: cut(call.text) })),
    }));
    return { total: messages.length, rows };
  }

  goalPackets({ challenge: place, goal: id }: Query<'goalPackets'>): Promise<GoalPackets> {
    const challenge = this.contents.challenges?.played()[place];
    const goal = challenge?.goals.find((one) => one.id === id);
    if (!challenge || !goal) throw notInRecording(`goal "${id}"`);
    return goalPackets(
      this.contents.packets,
      this.selections,
      challenge,
      goal,
      this.contents.witnessed.plants,
    );
  }

  follow({ flow }: Query<'follow'>): Promise<FollowedStream> {
    if (flow >= this.contents.packets.flows.length) throw notInRecording(`conversation ${flow}`);
    return followStream(this.contents.packets, flow);
  }

  async #report({ stories: wanted = [] }: Export & { format: 'report' }): Promise<string> {
    const { findingsReport } = await import('./findings-report.ts');
    const stories = [];
    for (const one of wanted) stories.push({ ...(await this.story(one)), picture: one.picture });
    return findingsReport(this.summary(), this.contents.chunks, stories);
  }

  async #timeline(): Promise<Iterable<string>> {
    const { length, get } = await this.selections.conversations({ filter: '', canaries: false });
    const conversations = Array.from({ length }, (_, place) => this.withProcesses(get(place)));
    const stories: Story[] = [];
    for (const { challenge, id } of this.stories.goals())
      stories.push(await this.story({ challenge, goal: id }));
    return timelineLines(this.#lanes, conversations, stories);
  }

  async #exported(request: Export): Promise<AsyncIterable<Buffer | string> | Iterable<string>> {
    if (request.format === 'pcapng')
      return pcapngOf(this.contents.packets, await this.selections.selectWhole(request));
    if (request.format === 'report') return [await this.#report(request)];
    if (request.format === 'timeline') return this.#timeline();
    const { track, name, moments } = this.#terminal(request.lane);
    const { castOf, textOf } = await import('../terminal/excerpt.ts');
    if (request.format === 'text') return textOf(track, request);
    const markers = moments.filter(({ kind }) => kind === 'marker');
    return castOf(track, request, { title: name, dated: this.contents.start > 0, markers });
  }

  async save({ request, path }: { request: Export; path: string }): Promise<void> {
    await writePrivately(path, await this.#exported(request));
  }
}
