import { randomBytes } from 'node:crypto';
import type Docker from 'dockerode';
import { StudioError } from '../../base/errors.ts';
import { type Deferred, deferred, within } from '../../base/waiting.ts';
import type { Stamp } from '../../format/record/format.ts';
import type { ProbeLine } from '../../format/streams/challenge.ts';
import { probeStream } from '../../format/streams/names.ts';
import type { Plan, PlanNetwork } from '../../model/plan/types.ts';
import type { LiveRange } from '../../runtime/docker/docker-range.ts';
import {
  createHelper,
  type Helper,
  startHelper,
} from '../../runtime/docker/helpers/helper-container.ts';
import { lineReader, perlScript } from '../../runtime/docker/helpers/helper-script.ts';
import { targetOf } from '../../runtime/docker/helpers/wiring-helper.ts';
import { WiringScripts } from '../../runtime/docker/network/wiring-scripts.ts';
import { LineBatch } from '../../runtime/recording/line-batch.ts';
import type { RunContext } from '../../runtime/run-context.ts';
import { now } from '../../storage/record/clock.ts';
import type { RecordWriter } from '../../storage/record/writer.ts';
import { type ProbeTarget, probeRequest, readAnswer } from './http.ts';

const PACE_MS = 2000;
const TIMEOUT_SECONDS = 5;
const MAX_ANSWER_BYTES = 2 ** 20;
const START_TIMEOUT_MS = 30_000;
/** The helper ends every probe itself, so this long a silence is its fault and not the service's. */
const SILENCE_MS = 20_000;
const LONGEST_WAIT_SECONDS = 300;

interface Watch {
  target: ProbeTarget;
  ip: string;
  network: PlanNetwork;
  lines: LineBatch<'probe'>;
}

/** `end` gets the helper's last words on the probe, or undefined when it has none. */
type Pending = { pieces: Buffer[]; end: Deferred<string[] | undefined> };

/** Where a goal's host is probed. Throws unless the plan has a prober there. */
export function probeRoute(
  plan: Plan,
  { goal, host, segment }: Pick<ProbeTarget, 'goal' | 'host' | 'segment'>,
): { ip: string; network: PlanNetwork } {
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

/** Probes services from a container that is no guest, and records each answer. */
export class Prober {
  readonly #place: RunContext;
  readonly #range: LiveRange;
  readonly #writer: RecordWriter;
  readonly #watches: Watch[] = [];
  readonly #pending = new Map<string, Pending>();
  readonly #rounds = new Set<Promise<unknown>>();
  #container: Docker.Container | undefined;
  #helper: Helper | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastRound: Stamp = now();
  #firstRoundWall = 0;
  #nextRound = deferred();

  constructor(place: RunContext, range: LiveRange, writer: RecordWriter) {
    this.#place = place;
    this.#range = range;
    this.#writer = writer;
  }

  add(target: ProbeTarget): void {
    const lines = new LineBatch(this.#writer, probeStream(target.goal));
    this.#watches.push({ target, lines, ...probeRoute(this.#range.plan, target) });
  }

  /** Returns once the first probes are on their way. With nothing to probe, it starts nothing. */
  async start(): Promise<void> {
    if (this.#watches.length === 0) return;
    const range = this.#range;
    const container = await createHelper(this.#place, {
      role: 'prober',
      image: range.toolsImage,
      argv: await perlScript('prober', String(TIMEOUT_SECONDS), String(MAX_ANSWER_BYTES)),
      capabilities: [],
      host: { ReadonlyRootfs: true, SecurityOpt: ['no-new-privileges'] },
    });
    this.#container = container;
    const ready = deferred<true>();
    const read = lineReader((line) => (line === 'ready' ? ready.resolve(true) : this.#hear(line)));
    let complaint = '';
    const helper = await startHelper(container, (name, bytes) => {
      if (name === 'stdout') read(bytes);
      else complaint = (complaint + bytes.toString()).slice(-1000);
    });
    if (!(await within(START_TIMEOUT_MS, Promise.race([ready.promise, helper.ended])))) {
      const hint = 'Run `range-studio doctor` to check the engine.';
      throw new StudioError('prober-failed', 'The prober did not start.', hint, {
        details: { log_tail: complaint },
      });
    }
    const networks = [...new Set(this.#watches.map(({ network }) => network))];
    const scripts = new WiringScripts(range.plan, range.fabric.target);
    const wiring = scripts.prober(networks, await targetOf(container));
    await range.withWiringHelper(async (shell) => {
      await shell.run(wiring);
      // WSL2's kernel cannot filter on a bridge.
      await shell.run(scripts.proberAnswers(this.#watches)).catch(() => {
        const message =
          "This kernel has no bridge filter, so a guest can answer probes in another's name.";
        this.#place.emit({ type: 'notice', code: 'prober-unguarded', message });
      });
    });
    this.#helper = helper;
    void helper.ended.then(() => this.#lose());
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
    if (this.#helper) await within(SILENCE_MS, this.#nextRound.promise);
    await this.catchUp();
  }

  /** Goes on probing until windows of these lengths are covered, so that a quick player loses nothing. */
  async fillWindows(seconds: number[]): Promise<void> {
    const covered = (): number => this.#lastRound.wall - this.#firstRoundWall;
    const wanted = Math.max(0, ...seconds.filter((one) => one - covered() <= LONGEST_WAIT_SECONDS));
    while (this.#helper && !this.#place.signal.aborted && covered() < wanted) {
      await within(SILENCE_MS, this.#nextRound.promise);
    }
    await this.catchUp();
  }

  async stop(): Promise<void> {
    this.#halt();
    await this.catchUp();
    // Teardown removes it by label if this fails.
    await this.#container?.remove({ force: true }).catch(() => {});
  }

  #halt(): void {
    this.#helper = undefined;
    clearInterval(this.#timer);
    this.#nextRound.resolve();
    for (const { end } of this.#pending.values()) end.resolve(undefined);
  }

  #lose(): void {
    if (!this.#helper) return;
    this.#halt();
    for (const watch of this.#watches) this.#gap(watch, 'prober-dead', this.#lastRound);
    const message = 'The prober has stopped. The record shows this as a gap.';
    this.#place.emit({ type: 'notice', code: 'prober-dead', message });
  }

  #gap({ target }: Watch, cause: string, start: Stamp): void {
    this.#writer.gap(probeStream(target.goal), cause, { start, end: now() });
  }

  #round(): void {
    const previous = this.#lastRound;
    this.#lastRound = now();
    // As when the machine slept: the probes on either side would seem to cover the time between.
    if (Math.abs(this.#lastRound.wall - previous.wall) * 1000 > SILENCE_MS) {
      for (const watch of this.#watches) this.#gap(watch, 'prober-stalled', previous);
    }
    const round = Promise.all(this.#watches.map((watch) => this.#probe(watch)));
    this.#rounds.add(round);
    void round.then(() => this.#rounds.delete(round));
    this.#nextRound.resolve();
    this.#nextRound = deferred();
  }

  async #probe(watch: Watch): Promise<void> {
    const { target, ip, lines } = watch;
    const [nonce, sent] = [randomBytes(8).toString('hex'), this.#lastRound];
    const pending: Pending = { pieces: [], end: deferred() };
    this.#pending.set(nonce, pending);
    const request = probeRequest(target, ip, nonce).toString('hex');
    this.#helper?.stdin.write(`${nonce} ${ip} ${target.port} ${request}\n`);
    const ending = await within(SILENCE_MS, pending.end.promise);
    this.#pending.delete(nonce);
    if (!ending) {
      if (this.#helper) this.#gap(watch, 'probe-lost', sent);
      return;
    }
    const [milliseconds, ...words] = ending;
    const error = words.join(' ');
    const line: ProbeLine = {
      goal: target.goal,
      nonce,
      wall: sent.wall,
      rtt_ms: Number(milliseconds),
      ...readAnswer(target, nonce, Buffer.concat(pending.pieces)),
    };
    if (error) lines.addNow({ ...line, status: 'down', rtt_ms: null, error });
    else lines.add(line);
  }

  #hear(line: string): void {
    const [kind, nonce = '', ...words] = line.split(' ');
    const pending = this.#pending.get(nonce);
    if (kind === 'data') pending?.pieces.push(Buffer.from(words[0] ?? '', 'hex'));
    else pending?.end.resolve(kind === 'end' ? words : undefined);
  }
}
