import { messageOf } from '../../../base/errors.ts';
import type { Stamp } from '../../../format/record/format.ts';
import { CANARY_PREFIX } from '../../../format/streams/coverage.ts';
import { now } from '../../../storage/record/clock.ts';
import type { RecordWriter } from '../../../storage/record/writer.ts';
import { ExecLog } from '../../recording/exec-log.ts';
import type { KernelEvent } from '../../recording/kernel/events.ts';
import { readExec } from '../../recording/kernel/exec-program.ts';
import { UnsupportedKernel } from '../../recording/kernel/kernel-session.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import type { Target } from '../helpers/wiring-helper.ts';
import type { Canaries, Canary } from './canaries.ts';
import { KernelWatch } from './kernel-watch.ts';

const MAX_RESTARTS = 5;
/** The guests have the slots after it, in their order. */
const CANARY_SLOT = 0;

export interface WitnessSetup {
  writer: RecordWriter;
  toolsImage: string;
  guests: string[];
  canaries: Canaries;
  /** The container whose processes are canaries. */
  fabric: Target;
}

/** Records the processes of a run's container guests, and their links, from outside them. Nothing here throws. */
export class ExecWitness {
  /** Why this kernel cannot be watched, if it cannot. */
  unsupported: string | undefined;
  /** Why only its programs can, if that is so. */
  whyNoLinks: string | undefined;
  readonly #engine: RunEngine;
  readonly #reporter: Reporter;
  readonly #setup: WitnessSetup;
  readonly #logs: ExecLog[];
  /** By slot. */
  readonly #targets = new Map<number, Target>();
  readonly #watched = new Set<ExecLog>();
  #kernel: KernelWatch | undefined;
  #recovery: Promise<void> | undefined;
  #stopping = false;
  #restarts = 0;
  #lastCanaryAt: Stamp = now();
  #lostAt: Stamp | undefined;

  constructor(engine: RunEngine, reporter: Reporter, setup: WitnessSetup) {
    this.#engine = engine;
    this.#reporter = reporter;
    this.#setup = setup;
    this.#logs = setup.guests.map((guest) => new ExecLog(setup.writer, guest));
    this.#targets.set(CANARY_SLOT, setup.fabric);
  }

  async start(): Promise<void> {
    const kernel = new KernelWatch(this.#logs.length + 1, {
      onExec: (slot, event, stamp) => this.#witness(slot, event, stamp),
      onLink: (slot, line) => this.#logOf(slot)?.links.add(line),
      onLoss: (slot, stream, count) => this.#logOf(slot)?.kernelLost(stream, count),
      onSkip: (streams) => {
        for (const log of this.#logs) for (const stream of streams) log.kernelLost(stream);
      },
    });
    try {
      await kernel.start(this.#engine, this.#setup.toolsImage);
    } catch (error) {
      return this.#giveUp(error);
    }
    this.#kernel = kernel;
    this.whyNoLinks = kernel.whyNoLinks;
    void kernel.ended.then(() => {
      this.poll();
      this.#kernel = undefined;
      if (!this.#stopping) this.#recovery = this.#recover();
    });
    await Promise.all([...this.#targets].map(([slot, target]) => this.#watch(slot, target)));
  }

  /** Returns once these guests are watched. Call it again when one has restarted. */
  async watch(targets: Map<string, Target>): Promise<void> {
    await Promise.all(
      this.#setup.guests.map((guest, index) => {
        const target = targets.get(guest);
        return target && this.#watch(index + 1, target);
      }),
    );
  }

  /** From now on, records who opens this file. */
  async watchFile(guest: string, path: string): Promise<void> {
    const slot = this.#setup.guests.indexOf(guest) + 1;
    const [links, target] = [this.#logOf(slot)?.links, this.#targets.get(slot)];
    if (!links || !target || this.whyNoLinks) return;
    links.files.add(path);
    if ((await this.#kernel?.watchFile(slot, target, path)) === false) links.lose('file-unwatched');
  }

  poll(): void {
    if (this.#kernel) for (const log of this.#watched) log.poll(this.#restarts);
  }

  /** Ships every event that precedes this canary. False when it never came through. */
  async catchUp(canary: Canary | undefined): Promise<boolean> {
    const isHeard = await canary?.hasReached(this, () => this.#kernel !== undefined);
    this.poll();
    for (const log of this.#logs) log.meta.flush();
    return isHeard === true;
  }

  /** Waits for the last canary, which every earlier event precedes. */
  async stop(lastCanary: Canary | undefined): Promise<void> {
    this.#stopping = true;
    await this.#recovery;
    await this.catchUp(lastCanary);
    this.#kernel?.stop();
    const start = this.#lostAt;
    if (start) for (const log of this.#logs) log.gap('poll-failed', { start, end: now() });
  }

  #logOf(slot: number): ExecLog | undefined {
    return this.#logs[slot - 1];
  }

  async #watch(slot: number, target: Target): Promise<void> {
    this.#targets.set(slot, target);
    const isWatched = await this.#kernel?.watch(slot, target);
    const log = this.#logOf(slot);
    // Canaries vouch only for a guest that is watched.
    if (log && isWatched) this.#watched.add(log);
    else if (log) this.#watched.delete(log);
    if (isWatched === false)
      log?.note({ outcome: 'error', error: 'its container could not be watched' });
    // One that a restart took away has nothing more to tell.
    for (const path of log?.links.files ?? []) await this.#kernel?.watchFile(slot, target, path);
  }

  async #recover(): Promise<void> {
    const start = this.#lastCanaryAt;
    if (this.#restarts >= MAX_RESTARTS) return this.#giveUp('it keeps stopping');
    this.#restarts += 1;
    await this.start();
    for (const log of this.#logs) {
      log.gap('exec-witness-restart', { start, end: now() });
      log.note({ outcome: 'restarted', restarts: this.#restarts });
    }
  }

  #giveUp(error: unknown): void {
    const reason = messageOf(error);
    const tell = (code: string, more: string): void => {
      const message = `Programs run in guests are not being recorded: ${reason}. ${more}`;
      this.#reporter.emit({ type: 'notice', code, message });
    };
    if (error instanceof UnsupportedKernel && this.#restarts === 0) {
      this.unsupported = reason;
      const why = { reason: 'daemon-unsupported', errno: error.errno, detail: reason };
      for (const log of this.#logs) log.note({ outcome: 'unsupported', ...why });
      tell('witness-unsupported', 'Run `range-studio doctor` to see what the engine needs.');
    } else {
      this.#lostAt = this.#lastCanaryAt;
      for (const log of this.#logs) log.note({ outcome: 'error', error: reason.slice(0, 300) });
      const way = 'RANGE_STUDIO_EXEC_WITNESS=0 runs without the witness.';
      tell('witness-dead', `The record shows this as a gap; ${way}`);
    }
  }

  #witness(slot: number, event: KernelEvent, stamp: Stamp): void {
    const { pid, ppid, uid, guestPid, comm, payload } = event;
    const exec = readExec(payload);
    const [program = ''] = slot === CANARY_SLOT ? String(exec.cmdline).split('\0') : [];
    if (program.startsWith(CANARY_PREFIX)) {
      const nonce = program.slice(CANARY_PREFIX.length);
      this.#lastCanaryAt = stamp;
      this.#setup.canaries.heard(this, nonce);
      for (const log of this.#watched) log.canary(nonce);
    }
    this.#logOf(slot)?.add({
      ts_ms: Math.round(stamp.wall * 1000),
      pid,
      ppid,
      uid,
      guest_pid: guestPid,
      comm,
      ...exec,
    });
  }
}
