import type { Stamp } from '../../../format/record/format.ts';
import type { LinkLine } from '../../../format/streams/links.ts';
import type { WitnessStream } from '../exec-log.ts';
import { SourceClock } from '../source-clock.ts';
import {
  EXEC_FIELDS,
  IPV6_FIELDS,
  type Kernel,
  type KernelEvent,
  KIND,
  LINK_FIELDS,
  MAPS,
  parseEvent,
  SCRATCH_BYTES,
  type TracingProgram,
} from './events.ts';
import { execProgram } from './exec-program.ts';
import { exitProgram, forkProgram } from './process-programs.ts';
import { readLink } from './read-link.ts';
import { connectProgram, DIALLING_BYTES, datagramProgram, readProgram } from './socket-programs.ts';

const LINK_PROGRAMS = [forkProgram, exitProgram, connectProgram, readProgram, datagramProgram];
/** Without it only UDP has no process. */
const OPTIONAL_TRACEPOINT = 'sock_send_length';
const FIELDS = [...EXEC_FIELDS, ...LINK_FIELDS, ...IPV6_FIELDS];
/** A VM's comes out of its own memory. */
const RING_BYTES = { containers: 32 * 2 ** 20, machine: 8 * 2 ** 20 };
/** The rest is for the ring's own headers, and for CPUs that pass a share at the same moment. */
const SHARED_PART = 0.7;

const SECONDS = '\\d{1,10}\\.\\d{9}';
const FILE = '\\d{1,20}:-?\\d{1,20}';
/** In a VM the script is the guest's to replace, so nothing else is taken for one of its lines. */
const LINE = new RegExp(
  `^(?:${[
    'event (?:[0-9a-f]{2}){48,}',
    `now ${SECONDS}`,
    '(?:lost|reported)(?: \\d{1,12})+',
    `marked \\d{1,6} ${FILE}`,
    `opened ${FILE} \\d{1,10} ${SECONDS} ${SECONDS}`,
    'kernel(?: [\\w.]+=\\d{1,7})+',
    'unsupported \\d{1,4} .{1,300}',
    'without \\w{1,40} .{1,300}',
    'ready|done|failed|unread',
  ].join('|')})$`,
);

export interface KernelListener {
  onExec(slot: number, event: KernelEvent, stamp: Stamp): void;
  onLink(slot: number, line: LinkLine): void;
  /** The kernel counted events of a slot that never came: it had no room, or they went astray. */
  onLoss(slot: number, stream: WitnessStream, count: number): void;
  /** Something may have been missed, and it is not known whose or how much. */
  onSkip(streams: WitnessStream[]): void;
}

/** This kernel cannot be watched, however often that is tried. */
export class UnsupportedKernel extends Error {
  errno: number | null = null;
}

const microseconds = (wall: number): number => Math.round(wall * 1e6);

/** Our side of the talk with `witness.pl`, whether that runs in a helper or in a VM. */
export class KernelSession {
  /** Why only programs can be watched, if that is so. */
  whyNoLinks: string | undefined;
  /** What the script said of itself and its kernel. */
  numbers = new Map<string, number>();
  readonly #scope: Kernel['scope'];
  readonly #slots: number;
  readonly #listener: KernelListener;
  readonly #tallies: { heard: number; lost: number }[];
  readonly #answers: ((isDone: boolean) => void)[] = [];
  readonly #described = Promise.withResolvers<void>();
  readonly #started = Promise.withResolvers<true | UnsupportedKernel>();
  readonly #clock = new SourceClock();
  /** `file` is the script's name for it, once it is marked. */
  readonly #marks: { slot: number; path: string; file?: string }[] = [];
  #send: (text: string) => void = () => {};
  #skipped = 0;
  /** Our wall clock minus the kernel's clock. One batch of events shares it, and so keeps its order. */
  #offset = 0;
  /** A better reading of the clocks must not put an event before one that it followed. */
  #latestWall = 0;

  constructor(scope: Kernel['scope'], slots: number, listener: KernelListener) {
    this.#scope = scope;
    this.#slots = slots;
    this.#listener = listener;
    this.#tallies = Array.from({ length: 2 * slots }, () => ({ heard: 0, lost: 0 }));
  }

  get scriptArguments(): string[] {
    const sizes = [RING_BYTES[this.#scope], SCRATCH_BYTES, DIALLING_BYTES, this.#tallies.length];
    return [this.#scope, ...sizes.map(String), ...FIELDS];
  }

  /** Sends the programs once the script has described its kernel. True once they run. */
  start(send: (text: string) => void): Promise<true | UnsupportedKernel> {
    this.#send = send;
    void this.#described.promise.then(() => {
      const missing = this.#lacks(EXEC_FIELDS);
      if (missing) this.#started.resolve(new UnsupportedKernel(missing));
      else send(`${this.#programs()}start\n`);
    });
    return this.#started.promise;
  }

  /** Its answer follows every event that came before. */
  ask(request: string): Promise<boolean> {
    const answered = Promise.withResolvers<boolean>();
    this.#answers.push(answered.resolve);
    this.#send(`${request}\n`);
    return answered.promise;
  }

  /** Has each opening of a file reported. It is looked for under the root of the process `pid`. */
  mark(slot: number, { pid, id }: { pid: number; id: string }, path: string): Promise<boolean> {
    const number = this.#marks.push({ slot, path }) - 1;
    return this.ask(`mark ${number} ${pid} ${id} ${Buffer.from(path).toString('hex')}`);
  }

  hear(line: string): void {
    const [kind, ...words] = LINE.test(line) ? line.split(' ') : [];
    if (kind === 'event') this.#hearEvent(parseEvent(Buffer.from(words[0] ?? '', 'hex')));
    if (kind === undefined) this.#listener.onSkip(['exec', 'links']);
    if (kind === 'unread') this.#listener.onSkip(['links']);
    if (kind === 'now') this.#setClock(Number(words[0]));
    if (kind === 'lost') {
      const [skipped = 0, ...counts] = words.map(Number);
      if (skipped > this.#skipped) this.#listener.onSkip(['exec', 'links']);
      this.#skipped = skipped;
      this.#compare('lost', counts);
    }
    if (kind === 'reported') this.#compare('heard', words.map(Number));
    if (kind === 'marked') Object.assign(this.#marks[Number(words[0])] ?? {}, { file: words[1] });
    if (kind === 'opened') this.#hearOpening(words);
    if (kind === 'done' || kind === 'failed') this.#answers.shift()?.(kind === 'done');
    if (kind === 'kernel') {
      const pairs = words.map((pair) => pair.split('='));
      this.numbers = new Map(pairs.map(([name = '', number]) => [name, Number(number)]));
      this.#described.resolve();
    }
    if (kind === 'without' && words[0] !== OPTIONAL_TRACEPOINT)
      this.whyNoLinks ??= words.slice(1).join(' ');
    if (kind === 'ready') this.#started.resolve(true);
    if (kind === 'unsupported') {
      const refusal = new UnsupportedKernel(words.slice(1).join(' '));
      refusal.errno = Number(words[0]) || null;
      this.#started.resolve(refusal);
    }
  }

  #setClock(seconds: number): void {
    this.#offset = this.#clock.stampOf(seconds).wall - seconds;
  }

  #hearEvent(event: KernelEvent): void {
    const tally = this.#tallies[event.tally];
    if (tally) tally.heard += 1;
    const slot = event.tally % this.#slots;
    // A connection is dated from before it is told.
    const isInOrder = event.kind !== KIND.connect;
    const wall = Math.max(event.seconds + this.#offset, isInOrder ? this.#latestWall : 0);
    if (isInOrder) this.#latestWall = wall;
    if (event.kind === KIND.exec) {
      const stamp = this.#clock.stampOf(event.seconds);
      this.#listener.onExec(slot, event, { ...stamp, wall });
      return;
    }
    const link = readLink(event);
    if (!link) this.#listener.onSkip(['links']);
    else
      this.#listener.onLink(slot, {
        ts_us: microseconds(wall),
        pid: event.pid,
        ...link,
      });
  }

  #hearOpening([file, pid, ...times]: string[]): void {
    this.#setClock(Number(times[1]));
    const [after = 0, before = 0] = times.map((time) => Number(time) + this.#offset);
    const [after_us, ts_us] = [
      microseconds(after),
      microseconds(Math.max(before, this.#latestWall)),
    ];
    const mark = this.#marks.findLast((one) => one.file === file);
    if (!mark) return;
    const { slot, path } = mark;
    this.#listener.onLink(slot, { ts_us, pid: Number(pid), event: 'open', path, after_us });
  }

  #lacks(fields: readonly string[]): string | undefined {
    const missing = fields.find((name) => !this.numbers.has(name));
    return missing && `the kernel has no ${missing}`;
  }

  #programs(): string {
    const number = (name: string): number => this.numbers.get(name) ?? 0;
    const kernel = {
      scope: this.#scope,
      slots: this.#slots,
      offsets: Object.fromEntries(FIELDS.map((name) => [name, number(name)])),
      maps: Object.fromEntries(MAPS.map((name) => [name, { mapDescriptor: number(name) }])),
      share: Math.floor((RING_BYTES[this.#scope] * SHARED_PART) / this.#tallies.length),
    } as Kernel;
    const line = (verb: string, { tracepoint, code }: TracingProgram): string =>
      `${verb} ${tracepoint} ${code.toString('hex')}\n`;
    this.whyNoLinks = this.#lacks(LINK_FIELDS);
    const links = this.whyNoLinks ? [] : LINK_PROGRAMS.map((write) => line('try', write(kernel)));
    return [line('attach', execProgram(kernel)), ...links].join('');
  }

  /** Holds the kernel's counts against ours. */
  #compare(count: 'heard' | 'lost', theirs: number[]): void {
    for (const [index, tally] of this.#tallies.entries()) {
      const missing = (theirs[index] ?? 0) - tally[count];
      if (missing <= 0) continue;
      tally[count] += missing;
      this.#listener.onLoss(index % this.#slots, index < this.#slots ? 'exec' : 'links', missing);
    }
  }
}
