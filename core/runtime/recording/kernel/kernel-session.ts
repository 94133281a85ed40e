import type { Stamp } from '../../../format/record/format.ts';
import { SourceClock } from '../source-clock.ts';
import {
  KERNEL_FIELDS,
  type Kernel,
  type KernelEvent,
  MAPS,
  parseEvent,
  SCRATCH_BYTES,
} from './events.ts';
import { execProgram } from './exec-program.ts';

const PROGRAMS = [execProgram];
/** A VM's comes out of its own memory. */
const RING_BYTES = { containers: 16 * 2 ** 20, machine: 4 * 2 ** 20 };
/** The rest is for the ring's own headers, and for CPUs that pass a share at the same moment. */
const SHARED_PART = 0.7;

/** In a VM the script is the guest's to replace, so nothing else is taken for one of its lines. */
const LINE = new RegExp(
  `^(?:${[
    'event (?:[0-9a-f]{2}){48,}',
    'now \\d{1,10}\\.\\d{9}',
    '(?:lost|reported)(?: \\d{1,12})+',
    'kernel(?: [\\w.]+=\\d{1,6})+',
    'unsupported \\d{1,4} .{1,300}',
    'ready|done|failed',
  ].join('|')})$`,
);

export interface KernelListener {
  onEvent(event: KernelEvent, stamp: Stamp): void;
  /** The kernel counted events of a slot that never came: it had no room, or they went astray. */
  onLoss(slot: number, count: number): void;
  /** Something may have been missed, and it is not known whose or how much. */
  onSkip(): void;
}

/** This kernel cannot be watched, however often that is tried. */
export class UnsupportedKernel extends Error {
  errno: number | null = null;
}

/** Our side of the talk with `witness.pl`, whether that runs in a helper or in a VM. */
export class KernelSession {
  readonly #scope: Kernel['scope'];
  readonly #listener: KernelListener;
  readonly #slots: { heard: number; lost: number }[];
  readonly #answers: ((isDone: boolean) => void)[] = [];
  readonly #described = Promise.withResolvers<string[]>();
  readonly #started = Promise.withResolvers<true | UnsupportedKernel>();
  readonly #clock = new SourceClock();
  #send: (text: string) => void = () => {};
  #skipped = 0;

  constructor(scope: Kernel['scope'], slots: number, listener: KernelListener) {
    this.#scope = scope;
    this.#listener = listener;
    this.#slots = Array.from({ length: slots }, () => ({ heard: 0, lost: 0 }));
  }

  get scriptArguments(): string[] {
    const sizes = [RING_BYTES[this.#scope], SCRATCH_BYTES, this.#slots.length];
    return [this.#scope, ...sizes.map(String), ...KERNEL_FIELDS];
  }

  /** Sends the programs once the script has described its kernel. True once they run. */
  start(send: (text: string) => void): Promise<true | UnsupportedKernel> {
    this.#send = send;
    void this.#described.promise.then((words) => send(`${this.#programsFor(words)}start\n`));
    return this.#started.promise;
  }

  /** Its answer follows every event that came before. */
  ask(request: string): Promise<boolean> {
    const answered = Promise.withResolvers<boolean>();
    this.#answers.push(answered.resolve);
    this.#send(`${request}\n`);
    return answered.promise;
  }

  hear(line: string): void {
    const [kind, ...words] = LINE.test(line) ? line.split(' ') : [];
    if (kind === undefined) this.#listener.onSkip();
    if (kind === 'now') this.#clock.stampOf(Number(words[0]));
    if (kind === 'event') {
      const event = parseEvent(Buffer.from(words[0] ?? '', 'hex'));
      const slot = this.#slots[event.slot];
      if (slot) slot.heard += 1;
      this.#listener.onEvent(event, this.#clock.stampOf(event.seconds));
    }
    if (kind === 'lost') {
      const [skipped = 0, ...counts] = words.map(Number);
      if (skipped > this.#skipped) this.#listener.onSkip();
      this.#skipped = skipped;
      this.#compare('lost', counts);
    }
    if (kind === 'reported') this.#compare('heard', words.map(Number));
    if (kind === 'done' || kind === 'failed') this.#answers.shift()?.(kind === 'done');
    if (kind === 'kernel') this.#described.resolve(words);
    if (kind === 'ready') this.#started.resolve(true);
    if (kind === 'unsupported') {
      const refusal = new UnsupportedKernel(words.slice(1).join(' '));
      refusal.errno = Number(words[0]) || null;
      this.#started.resolve(refusal);
    }
  }

  #programsFor(described: string[]): string {
    const numbers = new Map(described.map((pair) => pair.split('=') as [string, string]));
    const number = (name: string): number => Number(numbers.get(name) ?? 0);
    const kernel = {
      scope: this.#scope,
      offsets: Object.fromEntries(KERNEL_FIELDS.map((name) => [name, number(name)])),
      maps: Object.fromEntries(MAPS.map((name) => [name, { mapDescriptor: number(name) }])),
      share: Math.floor((RING_BYTES[this.#scope] * SHARED_PART) / this.#slots.length),
    } as Kernel;
    return PROGRAMS.map((write) => write(kernel))
      .map(({ tracepoint, code }) => `attach ${tracepoint} ${code.toString('hex')}\n`)
      .join('');
  }

  /** Holds the kernel's counts against ours. */
  #compare(tally: 'heard' | 'lost', counts: number[]): void {
    for (const [index, slot] of this.#slots.entries()) {
      const missing = (counts[index] ?? 0) - slot[tally];
      if (missing <= 0) continue;
      slot[tally] += missing;
      this.#listener.onLoss(index, missing);
    }
  }
}
