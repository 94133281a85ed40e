/** Holds a record against its own declaration. Time is the recorder's monotonic clock throughout. */
import { utf8 } from '../../../base/lines.ts';
import { eachFrame } from '../../../format/record/frames.ts';
import {
  CANARY_ETHERTYPE,
  CANARY_TEXT,
  type Declaration,
  type DeclaredSource,
  declarationSchema,
  WALL_JUMP_SECONDS,
} from '../../../format/streams/coverage.ts';
import type { CoverageLine, ExecMetaLine } from '../../../format/streams/observers.ts';
import type { Unchecked } from '../../../format/streams/unchecked.ts';
import type { CaptureVisitor } from '../../inputs.ts';
import type { Line, VerifiedStreams } from '../verified-streams.ts';
import { missingFrames, type Tally } from './frame-counts.ts';
import {
  type Coverage,
  divide,
  type Hole,
  hole,
  type Interval,
  type Proof,
  type SourceCoverage,
  unproven,
} from './intervals.ts';
import { isTime, pollHistory } from './polls.ts';

/** Version 1 gave a canary's round trip too. */
type Stamped = Unchecked<CoverageLine> & { wall: number; monotonic: number; rtt_ms?: unknown };
/** The canaries that arrived, each with how many gaps and frames precede it in its stream. */
type Arrivals = Map<unknown, { gaps: number; frames: number }>;

async function capturedCanaries(
  streams: VerifiedStreams,
  stream: string,
  visit?: CaptureVisitor,
): Promise<Arrivals> {
  const arrivals: Arrivals = new Map();
  let seen = 0;
  for await (const { key, bytes, gapsBefore } of streams.payloads('host', stream)) {
    visit?.(bytes, stream, key);
    eachFrame(bytes, (frame) => {
      const before = { gaps: gapsBefore, frames: seen++ };
      if (Number(frame[12]) * 256 + Number(frame[13]) !== CANARY_ETHERTYPE) return;
      const [, nonce, segment] = CANARY_TEXT.exec(utf8.decode(frame.subarray(14, 400))) ?? [];
      // Another segment's canary shows a capture on the wrong bridge.
      if (`pcap/${segment}` === stream && !arrivals.has(nonce)) arrivals.set(nonce, before);
    });
  }
  return arrivals;
}

async function witnessedCanaries(streams: VerifiedStreams, meta: string): Promise<Arrivals> {
  const lines: Unchecked<ExecMetaLine>[] = await streams.lines('driver', meta);
  const nonces = lines.flatMap(({ canaries }) => (Array.isArray(canaries) ? canaries : []));
  return new Map(nonces.map((nonce) => [nonce, { gaps: 0, frames: 0 }]));
}

function canaryProofs(sent: Stamped[], arrivals: Arrivals): Proof[] {
  return sent.map(({ nonce, monotonic, rtt_ms }, index) => {
    const [own, previous] = [arrivals.get(nonce), arrivals.get(sent[index - 1]?.nonce ?? nonce)];
    const isMissing = own === undefined || previous === undefined;
    const fault = isMissing ? 'canary-missing' : own.gaps === previous.gaps ? undefined : 'gap';
    return { time: monotonic, slack: isTime(rtt_ms) ? rtt_ms / 1000 : 0, fault };
  });
}

function talliesOf(sent: Stamped[], arrivals: Arrivals, segment: string): Tally[] {
  return sent.flatMap(({ nonce, monotonic: time, frames }) => {
    const counted = (frames as Line | null | undefined)?.[segment];
    const captured = arrivals.get(nonce)?.frames;
    return typeof counted === 'number' && captured !== undefined ? { time, counted, captured } : [];
  });
}

function clockProofs(stamps: Stamped[]): Proof[] {
  return stamps.map((stamp, index) => {
    const before = stamps[index - 1] ?? stamp;
    const drift = Math.abs(stamp.wall - before.wall - (stamp.monotonic - before.monotonic));
    return { time: stamp.monotonic, fault: drift > WALL_JUMP_SECONDS ? 'wall-jump' : undefined };
  });
}

class DeclaredRun {
  readonly #streams: VerifiedStreams;
  readonly #visit: CaptureVisitor | undefined;
  readonly #stamps: Stamped[];
  readonly #sent: Stamped[];

  constructor(streams: VerifiedStreams, lines: Line[], visit?: CaptureVisitor) {
    this.#streams = streams;
    this.#visit = visit;
    this.#stamps = lines
      .filter((line): line is Stamped => isTime(line.wall) && isTime(line.monotonic))
      .sort((one, other) => one.monotonic - other.monotonic);
    this.#sent = this.#stamps.filter(({ event }) => event === 'canary');
  }

  async cover(source: DeclaredSource): Promise<SourceCoverage> {
    const { stream, proof, period_s } = source;
    const [from, until] = [source.from, source.until].map(
      (name) => this.#stamps.find(({ mark }) => mark === name)?.monotonic,
    );
    const last = this.#stamps.at(-1)?.monotonic ?? 0;
    const lastHeard = this.#streams.entries('host', 'heartbeat').at(-1)?.span.end.monotonic ?? 0;
    const start = from ?? last;
    const window = { start, end: Math.max(start, until ?? Math.max(last, lastHeard)) };
    const { holes, ...extra } = await this.#holes(source, window);
    if (from === undefined) holes.push(hole(window.start, window.end, 'never-started'));
    else if (until === undefined) holes.push(hole(window.end, window.end, 'record-ends'));
    const { covered, uncovered } = divide(window, holes);
    return {
      stream,
      proof,
      period_s,
      ...this.#onWallClock(window),
      ...extra,
      covered: covered.map((interval) => this.#onWallClock(interval)),
      uncovered: uncovered.map((interval) => this.#onWallClock(interval)),
    };
  }

  async #holes(
    source: DeclaredSource,
    window: Interval,
  ): Promise<{ holes: Hole[]; longest_quiet_s?: number }> {
    const { stream, proof, period_s, max_quiet_s = Number.POSITIVE_INFINITY } = source;
    const streams = this.#streams;
    if (proof === 'clocks') return { holes: unproven(window, clockProofs(this.#stamps), period_s) };
    const isCapture = stream.startsWith('pcap/');
    const meta = (source.proven_with ?? stream).replace('/', '-meta/');
    const gaps = isCapture
      ? streams.gaps('host', stream)
      : [...streams.gaps('driver', stream), ...streams.gaps('driver', meta)];
    const admitted = gaps.map(({ span: { start, end }, cause }) =>
      hole(start.monotonic ?? window.start, end.monotonic ?? window.end, cause),
    );
    if (proof === 'canaries') {
      const arrivals = await (isCapture
        ? capturedCanaries(streams, stream, this.#visit)
        : witnessedCanaries(streams, meta));
      const proofs = canaryProofs(this.#sent, arrivals);
      const tallies = isCapture
        ? talliesOf(this.#sent, arrivals, stream.slice('pcap/'.length))
        : [];
      const holes = [...admitted, ...unproven(window, proofs, period_s), ...missingFrames(tallies)];
      return { holes };
    }
    const history = pollHistory(await streams.lines('driver', meta), 'monotonic', window.start);
    const stalls = history.quiet
      .filter(({ start, end }) => end - start > max_quiet_s)
      .map(({ start, end }) => hole(start, end, 'watermark-stall'));
    return {
      holes: [...admitted, ...stalls, ...unproven(window, history.proofs, period_s)],
      longest_quiet_s: history.longestQuiet,
    };
  }

  /** By the nearest earlier reading of both clocks, so that times still match after a jump. */
  #wallAt(monotonic: number): number {
    let [low, high] = [0, this.#stamps.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.#stamps[middle]?.monotonic ?? 0) <= monotonic) low = middle;
      else high = middle - 1;
    }
    const stamp = this.#stamps[low] ?? { wall: 0, monotonic: 0 };
    return Math.round((stamp.wall + monotonic - stamp.monotonic) * 1000) / 1000;
  }

  #onWallClock<Shape extends Interval>(interval: Shape): Shape {
    const start = this.#wallAt(interval.start);
    return { ...interval, start, end: Math.max(start, this.#wallAt(interval.end)) };
  }
}

/** Undefined when the record declares nothing. */
export async function declaredCoverage(
  streams: VerifiedStreams,
  lines: Line[],
  visit?: CaptureVisitor,
): Promise<{ declaration: Declaration; coverage: Coverage } | undefined> {
  // Only the first line counts: a promise made after guests ran could be fitted to what happened.
  const { data: declaration } = declarationSchema.safeParse(lines[0]);
  if (!declaration) return undefined;
  const run = new DeclaredRun(streams, lines, visit);
  const sources: SourceCoverage[] = [];
  for (const source of declaration.sources) sources.push(await run.cover(source));
  return { declaration, coverage: { declared: true, sources, unobserved: declaration.unobserved } };
}
