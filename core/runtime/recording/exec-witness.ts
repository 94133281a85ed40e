import { messageOf } from '../../errors.ts';
import { now, type Stamp } from '../../evidence/clock.ts';
import { CANARY_PREFIX } from '../../evidence/coverage/declaration.ts';
import type { RecordWriter } from '../../evidence/writer.ts';
import { deferred, within } from '../../waiting.ts';
import { createHelper, type Helper, startHelper } from '../helper-container.ts';
import type { Workplace } from '../workplace.ts';
import type { Canaries, Canary } from './canaries.ts';
import { ExecLog } from './exec-log.ts';
import { lineReader, perlScript } from './helper-script.ts';

const START_TIMEOUT_MS = 30_000;
const ANSWER_TIMEOUT_MS = 30_000;
const MAX_RESTARTS = 5;

export interface WitnessSetup {
  writer: RecordWriter;
  toolsImage: string;
  guests: string[];
  canaries: Canaries;
  /** The container whose processes are canaries. */
  fabricId: string;
}

const optional = (text: string | undefined): number | undefined =>
  text === '-' ? undefined : Number(text);
const bytesOf = (hex = '-'): Buffer | undefined =>
  hex === '-' ? undefined : Buffer.from(hex, 'hex');

/** Records every execve in a run's container guests, from outside them. Nothing here throws. */
export class ExecWitness {
  /** Why this kernel cannot be watched, if it cannot. */
  unsupported: string | undefined;
  readonly #place: Workplace;
  readonly #setup: WitnessSetup;
  readonly #logs: Map<string, ExecLog>;
  /** Guest names by container id, in the order in which the helper numbers them after the fabric. */
  readonly #containers = new Map<string, string>();
  readonly #answers: (() => void)[] = [];
  readonly #watched = new Set<ExecLog>();
  #byNumber: (ExecLog | undefined)[] = [];
  #helper: Helper | undefined;
  #recovery: Promise<void> | undefined;
  #stopping = false;
  #restarts = 0;
  #losses = 0;
  #lastCanary: { nonce?: string; at: Stamp } = { at: now() };
  #lostAt: Stamp | undefined;
  /** Our monotonic clock minus the kernel's, which may be another machine's. */
  #clockOffset = Number.POSITIVE_INFINITY;

  constructor(place: Workplace, setup: WitnessSetup) {
    this.#place = place;
    this.#setup = setup;
    this.#logs = new Map(setup.guests.map((guest) => [guest, new ExecLog(setup.writer, guest)]));
  }

  async start(): Promise<void> {
    await this.#launch().catch((error: unknown) => this.#giveUp(messageOf(error)));
  }

  /** Returns once these containers' processes are known. Call it again when one has restarted. */
  async watch(containers: Map<string, { id: string }>): Promise<void> {
    for (const [guest, { id }] of containers) this.#containers.set(id, guest);
    this.#byNumber = [
      ...[undefined, undefined],
      ...[...this.#containers.values()].map((guest) => this.#logs.get(guest)),
    ];
    if (!this.#helper) return;
    const answered = deferred();
    this.#answers.push(answered.resolve);
    this.#helper.stdin.write(`${[this.#setup.fabricId, ...this.#containers.keys()].join(' ')}\n`);
    await within(ANSWER_TIMEOUT_MS, Promise.race([answered.promise, this.#helper.ended]));
  }

  poll(): void {
    if (this.#helper) for (const log of this.#watched) log.poll(this.#restarts);
  }

  /** Ships every event that precedes this canary. False when it never came through. */
  async catchUp(canary: Canary | undefined): Promise<boolean> {
    const isHeard = await canary?.hasReached(this, () => this.#helper !== undefined);
    this.poll();
    for (const log of this.#logs.values()) log.meta.flush();
    return isHeard === true;
  }

  /** Waits for the last canary, which every earlier event precedes. */
  async stop(lastCanary: Canary | undefined): Promise<void> {
    this.#stopping = true;
    await this.#recovery;
    await lastCanary?.hasReached(this, () => this.#helper !== undefined);
    this.poll();
    this.#helper?.stdin.end();
    for (const log of this.#logs.values()) {
      if (this.#lostAt) log.gap('poll-failed', { start: this.#lostAt, end: now() });
      log.meta.flush();
    }
  }

  async #launch(): Promise<void> {
    const container = await createHelper(this.#place, {
      role: 'witness',
      image: this.#setup.toolsImage,
      argv: await perlScript('witness'),
      // The kernel tells only its first namespaces. The helper opens no socket but that one.
      capabilities: ['NET_ADMIN', 'SYS_NICE', 'SETUID'],
      network: 'host',
      host: {
        ReadonlyRootfs: true,
        CpuShares: 65_536,
        // Mounting cgroup v2 in the host's namespace turns nsdelegate off for the whole machine,
        // and with it what keeps a systemd guest from raising its own limits.
        ...{ PidMode: 'host', CgroupnsMode: 'private' },
        SecurityOpt: ['label=disable', 'no-new-privileges'],
      },
    });
    const ready = deferred<true>();
    const read = lineReader((line) => (line === 'ready' ? ready.resolve(true) : this.#hear(line)));
    let complaint = '';
    const helper = await startHelper(container, (name, bytes) => {
      if (name === 'stdout') read(bytes);
      else complaint = (complaint + bytes.toString()).slice(-300);
    });
    if (!(await within(START_TIMEOUT_MS, Promise.race([ready.promise, helper.ended])))) {
      if (this.unsupported) return;
      throw new Error(complaint.trim() || 'it did not start');
    }
    this.#helper = helper;
    void helper.ended.then(() => {
      this.poll();
      this.#helper = undefined;
      this.#answers.length = 0;
      if (!this.#stopping) this.#recovery = this.#recover();
    });
  }

  async #recover(): Promise<void> {
    const start = this.#lastCanary.at;
    if (this.#restarts >= MAX_RESTARTS) return this.#giveUp('it keeps stopping');
    this.#restarts += 1;
    await this.start();
    await this.watch(new Map());
    for (const log of this.#logs.values()) {
      log.gap('exec-witness-restart', { start, end: now() });
      log.note('restarted', { restarts: this.#restarts });
    }
  }

  #giveUp(error: string): void {
    this.#lostAt = this.#lastCanary.at;
    for (const log of this.#logs.values()) log.note('error', { error: error.slice(0, 300) });
    const message = `Programs run in guests are not being recorded: ${error}. The record shows this as a gap; RANGE_STUDIO_EXEC_WITNESS=0 runs without the witness.`;
    this.#place.emit({ type: 'notice', code: 'witness-dead', message });
  }

  #hear(line: string): void {
    const [kind, ...words] = line.split(' ');
    if (kind === 'exec') this.#witness(words);
    if (kind === 'watching') {
      for (const log of words.flatMap((word) => this.#byNumber[Number(word)] ?? [])) {
        this.#watched.add(log);
      }
      this.#answers.shift()?.();
    }
    if (kind === 'loss') {
      this.#losses += 1;
      for (const log of this.#logs.values()) {
        log.gap('exec-subscriber-loss', { start: this.#lastCanary.at, end: now() });
        log.note('subscriber-loss', { overflow_episodes: this.#losses });
      }
    }
    if (kind === 'unsupported') {
      this.unsupported = words.slice(1).join(' ');
      const why = { errno: optional(words[0]) ?? null, detail: this.unsupported };
      for (const log of this.#logs.values()) {
        log.note('unsupported', { reason: 'daemon-unsupported', ...why });
      }
    }
  }

  #witness([number, nanoseconds, pid, ppid, uid, inner, comm, argv]: string[]): void {
    const stamp = now();
    const offset = (stamp.monotonic ?? 0) - Number(nanoseconds) / 1e9;
    this.#clockOffset = Math.min(this.#clockOffset, offset);
    const cmdline = bytesOf(argv);
    const [program = ''] = number === '1' ? String(cmdline).split('\0') : [];
    if (program.startsWith(CANARY_PREFIX)) {
      const nonce = program.slice(CANARY_PREFIX.length);
      this.#lastCanary = { nonce, at: stamp };
      this.#setup.canaries.heard(this, nonce);
      for (const log of this.#watched) log.canary(nonce);
    }
    this.#byNumber[Number(number)]?.add({
      ts_ms: Math.round((stamp.wall - (offset - this.#clockOffset)) * 1000),
      ...{ pid: Number(pid), ppid: optional(ppid), uid: optional(uid), guest_pid: optional(inner) },
      ...{ comm: bytesOf(comm), cmdline },
    });
  }
}
