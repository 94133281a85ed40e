import { isDate } from '../../base/dates.ts';
import type { ChallengeLog } from '../../format/streams/challenge-log.ts';
import { COMMANDS_SESSION } from '../../format/streams/player.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { Badges } from '../../verify/report.ts';
import type { Citation } from '../citation.ts';
import { LIMITS } from '../limits.ts';
import type { CaptureReader } from '../packets/capture-reader.ts';
import { PacketIndex } from '../packets/packet-index.ts';
import type { TimeRange } from '../series.ts';
import { Scene } from '../story/scene.ts';
import { Witnessed } from '../story/witnessed.ts';
import type { Player } from '../terminal/player.ts';
import { Track } from '../terminal/track.ts';
import { commandIn, Transcriber } from '../terminal/transcript.ts';
import type { CheckedFile } from './checked-file.ts';
import type { Lane, LaneKind, Moment, Summary } from './types.ts';

/** A lane, with what has been read into it. */
export interface LaneContents extends Pick<Lane, 'id' | 'kind' | 'name' | 'gaps'> {
  moments: Moment[];
  /** Every entry of its streams. */
  entries: (TimeRange & { citation: Citation })[];
  guest?: string;
  track?: Track;
  player?: Player;
  transcriber?: Transcriber;
}

export const COMMANDS_LANE = `terminal/${COMMANDS_SESSION}`;
const SAME_MOMENT_SECONDS = 0.1;

/** The recorder marks each line that is entered, which says nothing new when that is a command. */
function marksCommand(moments: Moment[], place: number): boolean {
  const { kind, wall } = moments[place] as Moment;
  const isCommand = (other?: Moment): boolean =>
    other?.kind === 'command' && Math.abs(other.wall - wall) < SAME_MOMENT_SECONDS;
  return kind === 'marker' && (isCommand(moments[place - 1]) || isCommand(moments[place + 1]));
}

/** All that has been read of a record or a loose file. It only ever grows. */
export class Contents {
  readonly packets = new PacketIndex();
  readonly witnessed = new Witnessed();
  readonly lanes = new Map<string, LaneContents>();
  readonly notices = new Map<string, string>();
  /** Seconds by which times may be out, by the reason. */
  readonly doubts = new Map<string, number>();
  start = Number.POSITIVE_INFINITY;
  end = Number.NEGATIVE_INFINITY;
  badges: Badges | undefined;
  verdict: Summary['verdict'];
  /** The verified chunks, by their citations. */
  readonly chunks = new Map<Citation, CheckedFile>();
  plan: Plan | undefined;
  challenges: ChallengeLog | undefined;
  idleLimit: number | undefined;
  #moments = 0;
  #scene: Scene | undefined;

  /** Worked out when it is first wanted, and again after more has been read. */
  get scene(): Scene {
    const linesIn = (id: string): Moment[] =>
      id === COMMANDS_LANE
        ? []
        : (this.lanes.get(id)?.moments ?? []).filter(({ kind }) => kind === 'command');
    this.#scene ??= new Scene(this.witnessed, this.packets, linesIn);
    return this.#scene;
  }

  /** A later notice under the same key replaces the earlier. */
  notice(text: string, key: string = text): void {
    if (this.notices.size < LIMITS.notices) this.notices.set(key, text);
  }

  doubt(reason: string, seconds: number): void {
    this.doubts.set(reason, Math.max(seconds, this.doubts.get(reason) ?? 0));
  }

  include(wall: number): void {
    if (!isDate(wall)) return;
    this.start = Math.min(this.start, wall);
    this.end = Math.max(this.end, wall);
  }

  lane(id: string, kind: LaneKind, name: string): LaneContents {
    const lane = this.lanes.get(id) ?? { id, kind, name, gaps: [], moments: [], entries: [] };
    if (this.lanes.size < LIMITS.lanes) this.lanes.set(id, lane);
    else this.notice(`Only the first ${LIMITS.lanes} streams are shown.`);
    return lane;
  }

  add(lane: LaneContents, details: Omit<Moment, 'lane'>): Moment {
    const moment = { lane: lane.id, ...details };
    // A copy, since a slice would keep the whole of a long text in memory.
    if (moment.text.length > LIMITS.momentCharacters)
      moment.text = structuredClone(moment.text.slice(0, LIMITS.momentCharacters));
    if (++this.#moments <= LIMITS.moments) lane.moments.push(moment);
    else
      this.notice(
        `Only the first ${LIMITS.moments} commands, processes and lines of logs are shown.`,
      );
    this.include(moment.wall);
    return moment;
  }

  trackOf(lane: LaneContents): Track {
    lane.track ??= new Track();
    return lane.track;
  }

  /** Finds the commands in new output, and puts each lane in time order. */
  settle(): void {
    this.#scene = undefined;
    if (this.witnessed.isFull)
      this.notice(`Only the first ${LIMITS.processEvents} events of processes are joined up.`);
    for (const lane of this.lanes.values()) {
      const { track } = lane;
      if (track?.isFull)
        this.notice(`${lane.id} passes the limit on a terminal's output, and stops there.`);
      // The player's commands are in a stream of their own, where no output can pass for one.
      if (track && lane.kind === 'terminal' && lane.id !== COMMANDS_LANE) {
        lane.transcriber ??= new Transcriber(track, (line) => {
          const text = commandIn(line);
          if (text === undefined) return;
          const [wall, prompted] = [track.times.get(line.event), track.times.get(line.eventAt(1))];
          this.add(lane, {
            kind: 'command',
            wall,
            prompted,
            text,
            citation: track.citations[line.event],
          });
        });
        lane.transcriber.readUntil(track.events.length);
      }
      lane.moments.sort((left, right) => left.wall - right.wall);
      if (this.badges)
        lane.moments = lane.moments.filter((_, place) => !marksCommand(lane.moments, place));
    }
    const order = this.packets.order();
    for (const id of [order[0], order.at(-1)])
      if (id !== undefined) this.include(this.packets.wall(id));
    if (this.packets.isFull)
      this.notice(
        `Only the first ${this.packets.length} packets are shown: the rest pass a limit.`,
      );
  }

  /** Says where and why a capture could not be read to its end. */
  noteCapture(what: string, { stop, position, skipped }: CaptureReader, key: string = what): void {
    const problems = {
      cut: `is cut short after byte ${position}; every whole packet before that is shown`,
      damaged: `is damaged at byte ${position}; every whole packet before that is shown`,
      foreign: 'is not a capture, and was left out',
    };
    if (stop) this.notice(`${what} ${problems[stop]}.`, key);
    else this.notices.delete(key);
    if (skipped > 0)
      this.notice(`${what} has ${skipped} invalid packet blocks, which were left out.`);
  }
}
