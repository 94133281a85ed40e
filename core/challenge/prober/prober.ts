import { randomBytes } from 'node:crypto';
import { StudioError } from '../../base/errors.ts';
import { within } from '../../base/waiting.ts';
import type { Stamp } from '../../format/record/format.ts';
import type { ProbeLine } from '../../format/streams/challenge.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { LiveRange } from '../../runtime/live-range.ts';
import type { ProbeRoute, ProberClient } from '../../runtime/probes.ts';
import { PROBER_SILENCE_MS } from '../../runtime/probes.ts';
import { LineBatch } from '../../runtime/recording/line-batch.ts';
import type { Reporter } from '../../runtime/run-context.ts';
import { now } from '../../storage/record/clock.ts';
import type { RecordWriter } from '../../storage/record/writer.ts';
import type { ProbeTarget } from './http.ts';
import { probeRequest, readAnswer } from './http.ts';

const PACE_MS = 2000;
const LONGEST_WAIT_SECONDS = 300;

interface Watch extends ProbeRoute {
  target: ProbeTarget;
  lines: LineBatch<'probe'>;
}

/** Where a goal's host is probed. Throws unless the plan has a prober there. */
export function probeRoute(
  plan: Plan,
  { goal, host, segment }: Pick<ProbeTarget, 'goal' | 'host' | 'segment'>,
): ProbeRoute {
  const attachment = plan.guests
    .find(({ name }) => name === host)
    ?.interfaces.find(({ network }) => network === (segment ?? network));
  const network = plan.networks.find(({ name }) => name === attachment?.network);
  if (attachment && network?.probe_endpoint) return { ip: attachment.ip, network };
  throw new StudioError(
    'probe-segment-unreachable',
    `The goal "${goal}" probes "${host}", which shares no network with the prober.`,
    "Attach the host to a network, and name that one as the goal's segment.",
  );
}

/** Probes services from outside every guest, and records each answer. */
export class Prober {
  readonly #reporter: Reporter;
  readonly #range: LiveRange;
  readonly #writer: RecordWriter;
  readonly #watches: Watch[] = [];
  readonly #rounds = new Set<Promise<unknown>>();
  #client: ProberClient | undefined;
  #halted: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastRound: Stamp = now();
  #firstRoundWall = 0;
  #nextRound = Promise.withResolvers<void>();

  constructor(reporter: Reporter, range: LiveRange, writer: RecordWriter) {
    this.#reporter = reporter;
    this.#range = range;
    this.#writer = writer;
  }

  add(target: ProbeTarget): void {
    const lines = new LineBatch(this.#writer, `probe/${target.goal}`);
    this.#watches.push({ target, lines, ...probeRoute(this.#range.plan, target) });
  }

  /** Returns once the first probes are on their way. With nothing to probe, it starts nothing. */
  async start(): Promise<void> {
    if (this.#watches.length === 0) return;
    this.#client = await this.#range.startProber(this.#watches);
    void this.#client.ended.then(() => this.#lose());
    this.#lastRound = now();
    this.#timer = setInterval(() => this.#round(), PACE_MS).unref();
    this.#round();
    this.#firstRoundWall = this.#lastRound.wall;
  }

  /** Waits for the probes under way, since those are the ones that a hung service has. */
  async catchUp(): Promise<void> {
    await Promise.all(this.#rounds);
    for (const { lines } of this.#watches) lines.flush();
  }

  /** Waits until probes sent after this call have been recorded. */
  async nextRound(): Promise<void> {
    if (this.#client) await within(PROBER_SILENCE_MS, this.#nextRound.promise);
    await this.catchUp();
  }

  /** Goes on probing until windows of these lengths are covered, so that a quick player loses nothing. */
  async fillWindows(seconds: number[]): Promise<void> {
    const covered = (): number => this.#lastRound.wall - this.#firstRoundWall;
    const wanted = Math.max(0, ...seconds.filter((one) => one - covered() <= LONGEST_WAIT_SECONDS));
    while (this.#client && !this.#reporter.signal.aborted && covered() < wanted) {
      await within(PROBER_SILENCE_MS, this.#nextRound.promise);
    }
    await this.catchUp();
  }

  async stop(): Promise<void> {
    this.#halt();
    await this.catchUp();
    await this.#halted;
  }

  #halt(): void {
    this.#halted ??= this.#client?.stop();
    this.#client = undefined;
    clearInterval(this.#timer);
    this.#nextRound.resolve();
  }

  #lose(): void {
    if (!this.#client) return;
    this.#halt();
    for (const watch of this.#watches) this.#gap(watch, 'prober-dead', this.#lastRound);
    const message = 'The prober has stopped. The record shows this as a gap.';
    this.#reporter.emit({ type: 'notice', code: 'prober-dead', message });
  }

  #gap({ target }: Watch, cause: string, start: Stamp): void {
    this.#writer.gap(`probe/${target.goal}`, cause, { start, end: now() });
  }

  #round(): void {
    const previous = this.#lastRound;
    this.#lastRound = now();
    // As when the machine slept: the probes on either side would seem to cover the time between.
    if (Math.abs(this.#lastRound.wall - previous.wall) * 1000 > PROBER_SILENCE_MS) {
      for (const watch of this.#watches) this.#gap(watch, 'prober-stalled', previous);
    }
    const round = Promise.all(this.#watches.map((watch) => this.#probe(watch)));
    this.#rounds.add(round);
    void round.then(() => this.#rounds.delete(round));
    this.#nextRound.resolve();
    this.#nextRound = Promise.withResolvers<void>();
  }

  async #probe(watch: Watch): Promise<void> {
    const { target, ip, lines } = watch;
    const [nonce, sent] = [randomBytes(8).toString('hex'), this.#lastRound];
    const reply = await this.#client?.ask(ip, target.port, probeRequest(target, ip, nonce));
    if (!reply) {
      if (this.#client) this.#gap(watch, 'probe-lost', sent);
      return;
    }
    const { answer, milliseconds, error } = reply;
    const line: ProbeLine = {
      goal: target.goal,
      nonce,
      wall: sent.wall,
      rtt_ms: milliseconds,
      ...readAnswer(target, nonce, answer),
    };
    if (error) lines.addNow({ ...line, status: 'down', rtt_ms: null, error });
    else lines.add(line);
  }
}
