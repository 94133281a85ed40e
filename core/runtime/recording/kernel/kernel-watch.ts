import type { Stamp } from '../../../evidence/clock.ts';
import { deferred, within } from '../../../waiting.ts';
import { createHelper, type Helper, startHelper } from '../../helper-container.ts';
import type { Target } from '../../network/wiring-helper.ts';
import type { Workplace } from '../../workplace.ts';
import { lineReader, perlScript } from '../helper-script.ts';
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
const RING_BYTES = 16 * 2 ** 20;
/** The rest is for the ring's own headers, and for CPUs that pass a share at the same moment. */
const SHARED_BYTES = RING_BYTES * 0.7;
const ANSWER_TIMEOUT_MS = 60_000;

export interface KernelListener {
  onEvent(event: KernelEvent, stamp: Stamp): void;
  /** The kernel counted events of a slot that never came: it had no room, or they went astray. */
  onLoss(slot: number, count: number): void;
  /** The kernel did not run a program when it was due, for a process that may have been anyone's. */
  onSkip(): void;
}

/** This kernel cannot be watched, however often that is tried. */
export class UnsupportedKernel extends Error {
  errno: number | null = null;
}

function programsFor(described: string[], slots: number): string {
  const numbers = new Map(described.map((pair) => pair.split('=') as [string, string]));
  const kernel = {
    offsets: Object.fromEntries(KERNEL_FIELDS.map((name) => [name, Number(numbers.get(name))])),
    maps: Object.fromEntries(
      MAPS.map((name) => [name, { mapDescriptor: Number(numbers.get(name)) }]),
    ),
    share: Math.floor(SHARED_BYTES / slots),
  } as Kernel;
  const programs = PROGRAMS.map((write) => write(kernel));
  const lines = programs.map(
    ({ tracepoint, code }) => `attach ${tracepoint} ${code.toString('hex')}`,
  );
  return `${lines.join('\n')}\nstart\n`;
}

/** A helper that loads our programs into the engine's kernel. They see only what it is told to watch. */
export class KernelWatch {
  readonly #listener: KernelListener;
  readonly #slots: { heard: number; lost: number }[];
  readonly #answers: ((isWatched: boolean) => void)[] = [];
  readonly #started = deferred<true | Error>();
  readonly #clock = new SourceClock();
  #helper: Helper | undefined;
  #skipped = 0;

  constructor(slots: number, listener: KernelListener) {
    this.#listener = listener;
    this.#slots = Array.from({ length: slots }, () => ({ heard: 0, lost: 0 }));
  }

  get ended(): Promise<void> {
    return this.#helper?.ended ?? Promise.resolve();
  }

  /** Returns once its programs are running. */
  async start(place: Workplace, toolsImage: string): Promise<void> {
    const sizes = [RING_BYTES, SCRATCH_BYTES, this.#slots.length].map(String);
    const container = await createHelper(place, {
      role: 'witness',
      image: toolsImage,
      argv: await perlScript('witness', ...sizes, ...KERNEL_FIELDS),
      // Docker 20.10 does not know BPF and PERFMON. SYS_PTRACE opens a guest's namespace.
      capabilities: ['SYS_ADMIN', 'SYS_PTRACE', 'SETUID'],
      host: {
        ReadonlyRootfs: true,
        CpuShares: 65_536,
        PidMode: 'host',
        // Mounting cgroup v2 in the host's namespace turns nsdelegate off for the whole machine,
        // and with it what keeps a systemd guest from raising its own limits.
        ...{ CgroupnsMode: 'private' },
        SecurityOpt: ['label=disable', 'no-new-privileges'],
      },
    });
    const read = lineReader((line) => this.#hear(line));
    const spoken = deferred();
    let complaint = '';
    this.#helper = await startHelper(container, (name, bytes) => {
      if (name === 'stdout') void spoken.promise.then(() => read(bytes));
      else complaint = (complaint + bytes.toString()).slice(-400);
    });
    // It may speak before the engine has said that it started, and is then to be answered.
    spoken.resolve();
    const outcome = await within(
      ANSWER_TIMEOUT_MS,
      Promise.race([this.#started.promise, this.ended]),
    );
    if (outcome === true) return;
    this.stop();
    throw outcome ?? new Error(complaint.trim() || 'it did not start');
  }

  /** Gives a slot to a container, in place of any that had it. False when that has stopped. */
  async watch(slot: number, { id, pid }: Target): Promise<boolean> {
    const answered = deferred<boolean>();
    this.#answers.push(answered.resolve);
    this.#helper?.stdin.write(`watch ${slot} ${pid} ${id}\n`);
    return (await within(ANSWER_TIMEOUT_MS, Promise.race([answered.promise, this.ended]))) === true;
  }

  stop(): void {
    this.#helper?.stdin.end();
  }

  #hear(line: string): void {
    const [kind, ...words] = line.split(' ');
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
    if (kind === 'watching' || kind === 'gone') this.#answers.shift()?.(kind === 'watching');
    if (kind === 'kernel') this.#helper?.stdin.write(programsFor(words, this.#slots.length));
    if (kind === 'ready') this.#started.resolve(true);
    if (kind === 'unsupported') {
      const refusal = new UnsupportedKernel(words.slice(1).join(' '));
      refusal.errno = Number(words[0]) || null;
      this.#started.resolve(refusal);
    }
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
