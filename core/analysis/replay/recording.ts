/**
 * Answers Replay's questions about a record, a capture or a cast. `load-recording` opens one, and
 * `record-reader` and `stream-lines` fill its `Contents`: a lane of moments for each stream, with
 * packets in `../packets` and screens in `../terminal`. The studio asks through `replay.worker`.
 */
import { writePrivately } from '../../base/files.ts';
import { packetDetail, packetRow } from '../packets/describe.ts';
import { followStream } from '../packets/follow-stream.ts';
import { pcapngOf } from '../packets/pcapng-writer.ts';
import type { Conversation, FollowedStream, PacketDetail, PacketRow } from '../packets/types.ts';
import type { TimeRange } from '../series.ts';
import { countBefore, countUntil, histogram, type Series, seriesOf } from '../series.ts';
import { findIn, searchTrack } from '../terminal/search.ts';
import type { Track } from '../terminal/track.ts';
import type { Screen } from '../terminal/types.ts';
import { Contents, type LaneContents } from './contents.ts';
import { findingsReport } from './findings-report.ts';
import { goalPackets } from './goal-packets.ts';
import { notInRecording, PacketQueries } from './packet-queries.ts';
import type { Export, Query } from './queries.ts';
import { summarise, toleranceOf } from './summary.ts';
import type { GoalPackets, LaneDrawing, Moment, Summary, TypedCommand } from './types.ts';

export interface Page<Row> {
  total: number;
  rows: Row[];
}

const MOST_LABELLED = 150;
const MOST_LISTED = 500;
const MOST_COMMANDS = 20_000;
const LONGEST_EFFECT_SECONDS = 60;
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
        moments: labelled.slice(0, MOST_LABELLED),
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

  /** Commands and markers. A command's effects are looked for until the next in its terminal. */
  commands(): Page<TypedCommand> {
    const slack = toleranceOf(this.contents).seconds;
    const startOf = ({ wall, prompted = wall }: Moment): number => Math.max(prompted, wall - slack);
    const found = this.#lanes.flatMap(({ moments, track }) => {
      const commands = moments.filter(({ kind }) => kind === 'command');
      const markers = moments.filter(({ kind }) => kind === 'marker');
      const typed = commands.map((command, place) => {
        const next = commands[place + 1];
        const limit = Math.min(command.wall + LONGEST_EFFECT_SECONDS, this.contents.end);
        const to = Math.max(command.wall, Math.min(limit, next ? startOf(next) : limit));
        const lastOutput = track?.times.get(
          countUntil(track.times, Math.min(to, next?.prompted ?? to)) - 1,
        );
        return { ...command, from: startOf(command), to, done: lastOutput ?? to };
      });
      const marked = markers.map((one) => ({
        ...one,
        from: one.wall,
        to: one.wall,
        done: one.wall,
      }));
      return [...typed, ...marked];
    });
    return earliest(found, MOST_COMMANDS);
  }

  moments({ kinds, ...range }: Query<'moments'>): Page<Moment> {
    return earliest(
      this.#lanes.flatMap((lane) => within(lane, range).filter(({ kind }) => kinds.includes(kind))),
      MOST_LISTED,
    );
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
  async search({ text: wanted }: Query<'search'>): Promise<Page<Moment>> {
    const hits: Moment[] = [];
    for (const { id, track, moments } of this.#lanes) {
      const enough = hits.length + MOST_LISTED + 1;
      for await (const hit of track ? searchTrack(track, wanted) : []) {
        if (hits.push({ ...hit, lane: id, kind: 'line' }) >= enough) break;
      }
      for (const moment of moments) {
        const found = moment.kind !== 'command' && findIn(moment.text, wanted);
        if (found && hits.push({ ...moment, text: found.text }) >= enough) break;
      }
    }
    return earliest(hits, MOST_LISTED);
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

  async packets({ first, count, ...selection }: Query<'packets'>): Promise<Page<PacketRow>> {
    const ids = await this.selections.select(selection);
    const rows: PacketRow[] = [];
    for (const id of ids.subarray(first, first + count))
      rows.push(await packetRow(this.contents.packets, id));
    return { total: ids.length, rows };
  }

  async conversations(query: Query<'conversations'>): Promise<Page<Conversation>> {
    const { first, count, largest } = query;
    const { length: total, get } = await this.selections.conversations(query, largest);
    const length = Math.max(0, Math.min(count, total - first));
    return { total, rows: Array.from({ length }, (_, place) => get(first + place)) };
  }

  packet({ packet }: Query<'packet'>): Promise<PacketDetail> {
    if (packet >= this.contents.packets.length) throw notInRecording(`packet ${packet}`);
    return packetDetail(this.contents.packets, packet);
  }

  goalPackets({ challenge: place, goal: id }: Query<'goalPackets'>): Promise<GoalPackets> {
    const challenge = this.contents.challenges?.played()[place];
    const goal = challenge?.goals.find((one) => one.id === id);
    if (!challenge || !goal) throw notInRecording(`goal "${id}"`);
    return goalPackets(this.contents.packets, challenge, goal);
  }

  follow({ flow }: Query<'follow'>): Promise<FollowedStream> {
    if (flow >= this.contents.packets.flows.length) throw notInRecording(`conversation ${flow}`);
    return followStream(this.contents.packets, flow);
  }

  /** The chunks that findings cite are read again, since the report says that the record holds them. */
  async #report(): Promise<string> {
    const { readFindings } = await import('./findings.ts');
    const findings = await readFindings(this.notebook);
    const keyOf = (one?: Omit<NonNullable<Moment['citation']>, 'verified'>): string =>
      [one?.writer, one?.stream, one?.seq, one?.sha256].join(' ');
    const cited = new Set(findings.map(({ citation }) => keyOf(citation)));
    const sound = new Set<string>();
    for (const [citation, chunk] of this.contents.chunks) {
      if (!citation.verified || !cited.has(keyOf(citation))) continue;
      await chunk.verify();
      sound.add(keyOf(citation));
    }
    return findingsReport(this.summary(), findings, ({ citation }) => sound.has(keyOf(citation)));
  }

  async #exported(request: Export): Promise<AsyncIterable<Buffer | string> | Iterable<string>> {
    if (request.format === 'pcapng')
      return pcapngOf(this.contents.packets, await this.selections.select(request));
    if (request.format === 'report') return [await this.#report()];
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
