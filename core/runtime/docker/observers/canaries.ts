import { randomBytes } from 'node:crypto';
import { waitUntil, within } from '../../../base/waiting.ts';
import { CANARY_PREFIX } from '../../../format/streams/coverage.ts';
import { now } from '../../../storage/record/clock.ts';
import type { LineBatch } from '../../recording/line-batch.ts';
import { SourceClock } from '../../recording/source-clock.ts';
import type { Helper } from '../helpers/helper-container.ts';
import { lineReader, perlScript } from '../helpers/helper-script.ts';
import type { Fabric } from '../network/fabric.ts';

const PACE_SECONDS = 0.5;
/** Only a collector that is stuck takes this long. One that is merely slow has lost nothing. */
const STUCK_MS = 30_000;
const REMEMBERED_CANARIES = 256;

/** The address that a segment's canaries come from and go to. No device has it. */
export function canaryMac({ devices }: Fabric, segment: string): string {
  return devices.bridgeMac(segment).replace(/^(\w\w:\w\w:\w\w):\w\w/, '$1:02');
}

/** A canary that was asked for, and the collectors that it has come through. */
export interface Canary {
  /** False when the collector ended or stuck before it came through. */
  hasReached(collector: object, isListening: () => boolean): Promise<boolean>;
}

/** Runs the sender of canaries, which keeps its own pace in the fabric, and writes down each one. */
export class Canaries {
  readonly #fabric: Fabric;
  readonly #segments: string[];
  readonly #log: LineBatch<'coverage'>;
  readonly #clock = new SourceClock();
  readonly #asked = new Map<string, { at: number; onSent(isSent: boolean): void }>();
  /** For the latest that were asked for. Others are ignored, since a guest can send lookalikes. */
  readonly #reached = new Map<string, Set<object>>();
  #sender: Promise<Helper | undefined> | undefined;
  #lastSentAt = 0;
  #hasStarted = false;
  #isRunning = false;

  constructor(fabric: Fabric, segments: string[], log: LineBatch<'coverage'>) {
    this.#fabric = fabric;
    this.#segments = segments;
    this.#log = log;
  }

  /** Starts the sender, which waits for `start`. A failure shows as canaries that are never sent. */
  connect(): Promise<Helper | undefined> {
    this.#sender ??= this.#launch().catch(() => this.#lose());
    return this.#sender;
  }

  /** Returns once the first has been sent. */
  async start(): Promise<void> {
    this.#hasStarted = true;
    this.#isRunning = true;
    await this.sendNow();
  }

  /** Replaces a sender that has ended. */
  poll(): void {
    if (!this.#sender) void this.sendNow();
  }

  heard(collector: object, nonce: string): void {
    this.#reached.get(nonce)?.add(collector);
  }

  /** Sends one that follows everything done so far. */
  async sendNow(): Promise<Canary | undefined> {
    return this.#isRunning ? this.#ask('') : undefined;
  }

  /** Sends the last one. */
  stop(): Promise<Canary | undefined> {
    this.#isRunning = false;
    return this.#ask(' last');
  }

  async #launch(): Promise<Helper> {
    const fabric = this.#fabric;
    const ports = this.#segments.flatMap((segment) => [
      fabric.devices.bridge(segment),
      `${fabric.devices.bridge(segment)}end`,
      canaryMac(fabric, segment).replaceAll(':', ''),
      segment,
    ]);
    const argv = await perlScript('canaries', String(PACE_SECONDS), CANARY_PREFIX, ...ports);
    const read = lineReader((line) => this.#note(line));
    const sender = fabric.programs.start(argv, (name, bytes) => name === 'stdout' && read(bytes));
    void sender.ended.then(() => this.#lose());
    return sender;
  }

  #lose(): undefined {
    this.#sender = undefined;
    for (const { onSent } of this.#asked.values()) onSent(false);
  }

  async #ask(suffix: string): Promise<Canary | undefined> {
    const sender = await this.connect();
    if (!sender || !this.#sender) return undefined;
    const nonce = randomBytes(8).toString('hex');
    const sent = Promise.withResolvers<boolean>();
    this.#asked.set(nonce, { at: now().monotonic ?? 0, onSent: sent.resolve });
    const reached = new Set<object>();
    this.#reached.set(nonce, reached);
    for (const old of [...this.#reached.keys()].slice(0, -REMEMBERED_CANARIES)) {
      this.#reached.delete(old);
    }
    sender.stdin.write(`${nonce}${suffix}\n`);
    const isSent = await within(STUCK_MS, sent.promise);
    this.#asked.delete(nonce);
    if (!isSent) return undefined;
    return {
      async hasReached(collector, isListening) {
        const isOver = (): boolean => reached.has(collector) || !isListening();
        await waitUntil(isOver, { timeoutMs: STUCK_MS, intervalMs: 5 });
        return reached.has(collector);
      },
    };
  }

  #note(line: string): void {
    const [nonce = '', uptime, ...counts] = line.split(' ');
    if (counts.length !== this.#segments.length || !Number.isFinite(Number(uptime))) return;
    const asked = this.#asked.get(nonce);
    // The clocks are matched only roughly, and order is known exactly.
    const stamp = this.#clock.stampOf(Number(uptime), Math.max(this.#lastSentAt, asked?.at ?? 0));
    this.#lastSentAt = stamp.monotonic ?? 0;
    const frames = new Map(this.#segments.map((name, index) => [name, Number(counts[index])]));
    // After a boot that failed, the last canary serves only to close the captures.
    if (this.#hasStarted) this.#log.add({ event: 'canary', nonce, frames, ...stamp });
    asked?.onSent(true);
  }
}
