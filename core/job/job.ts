import { setMaxListeners } from 'node:events';
import type { BuildHost, BuildResult } from '../build/types.ts';
import type { Challenge } from '../definition/challenges-schema.ts';
import { type Failure, messageOf, StudioError, toFailure } from '../errors.ts';
import type { Binding } from '../evidence/binding.ts';
import { replaceJson } from '../files.ts';
import type { ProcessIdentity } from '../processes.ts';
import { requireFits } from '../runtime/admission.ts';
import { connectEngine } from '../runtime/engine/connect.ts';
import { eventLog } from '../runtime/event-log.ts';
import { ensureImage, TOOLS_IMAGE } from '../runtime/images/resolve.ts';
import { LABEL, runLabels } from '../runtime/labels.ts';
import { type HeldLease, takeLease } from '../runtime/lease.ts';
import { type BootOptions, LiveRange } from '../runtime/live-range.ts';
import { recordSink } from '../runtime/recording/record-store.ts';
import { Recorder } from '../runtime/recording/recorder.ts';
import type { EndedBy, GuestState, RunEvent, RunStatus } from '../runtime/run-events.ts';
import { forgetOldRuns, type StoredRun, saveRun } from '../runtime/run-store.ts';
import { removeLabelled } from '../runtime/teardown.ts';
import type { Reporter, Workplace } from '../runtime/workplace.ts';
import { deferred, unlessAborted } from '../waiting.ts';
import { type BuildWork, doBuildWork, otherImagesNotice, unprovenNotice } from './build-step.ts';
import { HeldRange } from './held-range.ts';
import type { JobOptions } from './job-options.ts';
import { recordLoss, removeWhenBack, watchLink } from './lost-engine.ts';
import { Play } from './play.ts';
import { PLAYER_STREAM } from './player-lines.ts';
import type { Prepared } from './prepare.ts';
import { type BootHost, bootAndProve, bootRecorded } from './recorded-boot.ts';
import { buildToBoot, imagesForRun } from './run-images.ts';
import { runOver, sampleResult } from './sample-result.ts';

export interface JobSetup extends JobOptions {
  id: string;
  project: string;
  /** Where the owner serves its API. */
  socket: string;
  starter: ProcessIdentity | null;
  prepared: Prepared;
  /** Given, the range is built first. */
  buildWork?: BuildWork;
  played?: Challenge;
  onEvent?(event: RunEvent): void;
}

/** How things stood when the range came up, or when the job ended without that. */
export interface JobOutcome {
  run: StoredRun;
  build: BuildResult | null;
}

/** One build or run, from its lease to its seal. Its process is the only writer of its record. */
export class Job {
  readonly #setup: JobSetup;
  readonly #abort = new AbortController();
  readonly #reporter: Reporter;
  readonly #settled = deferred<JobOutcome>();
  readonly #ended = deferred();
  readonly #ending = deferred<EndedBy>();
  #summary: StoredRun;
  #saved: Promise<void> = Promise.resolve();
  #place: Workplace | undefined;
  #range: LiveRange | undefined;
  #recorder: Recorder | undefined;
  #held: HeldRange | undefined;
  #link: ReturnType<typeof watchLink> | undefined;
  #play: Play | undefined;
  #build: BuildResult | null = null;
  #binding: Binding | undefined;
  #lastStage: string | undefined;

  private constructor(setup: JobSetup) {
    const { id, project, mode, prepared } = setup;
    this.#setup = setup;
    setMaxListeners(0, this.#abort.signal);
    this.#reporter = eventLog(id, this.#abort.signal, (event) => {
      if (event.type === 'stage') {
        this.#lastStage = event.stage;
        this.#recorder?.stage(event);
      }
      if (event.type === 'guest' && this.#held && !this.#abort.signal.aborted)
        this.#noteGuest(event);
      setup.onEvent?.(event);
    });
    this.#summary = {
      ...{ id, project, mode, range: prepared.plan.range.name, path: prepared.loaded.file },
      ...{ status: 'preparing', owner_pid: process.pid, started: Date.now() / 1000 },
      ...{ ended: null, evidence: null, failure: null, engine: null },
      ...(setup.played && { challenge: setup.played.id }),
    };
  }

  /** Returns once the job holds its lease. From then on it reports through its events, and never throws. */
  static async start(setup: JobSetup): Promise<Job> {
    const job = new Job(setup);
    const { id, project, socket, starter } = setup;
    const lost = new StudioError(
      'lease-lost',
      "A sweep took this run's lease, which had expired.",
      'Start the range again.',
    );
    const lease = await takeLease({ id, project, socket, starter }, () => job.#abort.abort(lost));
    await saveRun(job.#summary).catch(async (error: unknown) => {
      await lease.release();
      throw error;
    });
    void job.#live(lease);
    return job;
  }

  get summary(): StoredRun {
    return this.#summary;
  }

  get settled(): Promise<JobOutcome> {
    return this.#settled.promise;
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  /** The range, for as long as it can be used. */
  get held(): HeldRange {
    if (this.#summary.challenge && this.#summary.ended_by) throw runOver(this.#summary.ended_by);
    if (this.#held && !this.#abort.signal.aborted) return this.#held;
    const message = `${this.#summary.project} is not up: it is ${this.#summary.status}.`;
    throw new StudioError(
      'range-not-ready',
      message,
      'Wait until it is running, or start it again.',
    );
  }

  /** The challenge being played. */
  get play(): Play {
    const { project } = this.#summary;
    if (this.held.session && this.#play) return this.#play;
    const hint = 'Start it with `range-studio run`, or with `up --challenge ID`.';
    throw new StudioError('no-challenge', `${project} was started with no challenge.`, hint);
  }

  /** Cancels a build or boot, or scores a running range, removes it and seals its record. */
  async stop(by: EndedBy = 'stopped'): Promise<Binding | null> {
    if (this.#held) this.#ending.resolve(by);
    else this.#abort.abort();
    await this.ended;
    return this.#binding ?? null;
  }

  async #live(lease: HeldLease): Promise<void> {
    const { signal } = this.#abort;
    let failure: Failure | undefined;
    const fail = (error: unknown): void => {
      failure ??= toFailure(error);
    };
    await this.#work(lease).catch(fail);
    if (failure) await this.#link?.check();
    // Whatever failed after a cancel failed because of it.
    if (failure && signal.aborted) {
      const details = { stage: this.#lastStage, ...failure.details };
      failure = { ...toFailure(signal.reason), details };
    }
    if (failure) this.#reportFailure(failure);
    const keeps = failure ? this.#setup.keepFailed && this.#range?.hasStartedGuests : this.#range;
    if (keeps && !signal.aborted) await this.#hold(lease, Boolean(failure)).catch(fail);
    if (signal.reason instanceof StudioError) fail(signal.reason);
    const isRemoved = await this.#windDown().then(() => true, fail);
    const lost = this.#link?.stop();
    if (lost && !isRemoved && failure?.code !== lost.code) {
      failure = toFailure(lost);
      this.#reportFailure(failure);
    }
    if (failure && !this.#summary.failure) this.#reportFailure(failure);
    const status = !failure ? 'finished' : failure.code === 'cancelled' ? 'cancelled' : 'failed';
    await this.#writeResult();
    await this.#update({ status, ended: Date.now() / 1000 });
    // What could not be removed stays under the lease, for a sweep to try again.
    await (isRemoved ? lease.release() : lease.abandon()).catch(() => {});
    if (lost && !isRemoved) removeWhenBack(this.#summary.id);
    await forgetOldRuns().catch(() => {});
    this.#settled.resolve({ run: this.#summary, build: this.#build });
    this.#ended.resolve();
  }

  async #work(lease: HeldLease): Promise<void> {
    const { id, prepared, buildWork, played, mode } = this.#setup;
    const reporter = this.#reporter;
    reporter.emit({ type: 'status', status: 'preparing' });
    reporter.emit({ type: 'plan', plan: prepared.plan });
    const engine = await reporter.stage('engine', {}, () =>
      unlessAborted(connectEngine(), reporter.signal),
    );
    this.#link = watchLink(engine, (lost) => {
      if (this.#recorder) recordLoss(this.#recorder, prepared.plan, lost);
      this.#abort.abort(lost);
    });
    requireFits(engine, prepared.plan);
    const place = { ...reporter, engine, labels: runLabels(this.#summary) };
    this.#place = place;
    await this.#update({ engine: engine.address });
    const host: BootHost = {
      ...{ place, lease, setup: this.#setup },
      boot: (options) => this.#boot(place, options),
      tearDown: () => this.#tearDown(),
      setRecorder: (recorder) => {
        this.#recorder = recorder;
      },
      keepRecord: (evidence) => this.#update({ evidence }),
    };
    if (buildWork) {
      await this.#update({ status: 'building' });
      const builder: BuildHost = {
        ...{ ...place, runId: id, boot: host.boot, tearDown: host.tearDown },
        prove: (manifest, checks) => bootAndProve(host, manifest, checks),
      };
      this.#build = await doBuildWork(builder, prepared, buildWork, this.#setup);
    }
    if (mode === 'build') return;

    const manifest = await buildToBoot(prepared, engine);
    const images = await imagesForRun(place, prepared, manifest);
    const stale = manifest && !buildWork && (await unprovenNotice(prepared, manifest));
    const message = stale || (manifest && otherImagesNotice(prepared, manifest, images));
    if (message) reporter.emit({ type: 'notice', code: 'proof-outdated', message });
    await this.#update({ status: 'booting' });
    const boot = await bootRecorded(host, await this.#startRecording(place, lease), images);
    if (!played) return;
    const start = { ...boot, challenge: played, feedback: this.#setup.feedback };
    this.#play = await Play.start(start, (result) => this.#update({ result }));
  }

  async #boot(
    place: Workplace,
    options: Omit<BootOptions, 'toolsImage' | 'onQueued'>,
  ): Promise<LiveRange> {
    const before = this.#summary.status;
    const range = new LiveRange(place, {
      ...options,
      toolsImage: (await ensureImage(place, TOOLS_IMAGE)).id,
      readinessSeconds: this.#setup.readinessSeconds,
      onQueued: (queued) => void this.#update({ status: queued ? 'queued' : before }),
    });
    this.#range = range;
    await range.boot();
    return range;
  }

  async #startRecording(place: Workplace, lease: HeldLease): Promise<Recorder> {
    const { id, project, recordAt, sampleId = project } = this.#setup;
    const sink = recordSink(id, lease, recordAt);
    // Saved first, so that a sweep can find every record that has begun.
    await this.#update({ evidence: sink.location });
    const { collectors } = this.#setup.prepared.loaded;
    this.#recorder = new Recorder(place, sink, { id, project: sampleId }, collectors);
    return this.#recorder;
  }

  /** Keeps the range up until the job is stopped. */
  async #hold(lease: HeldLease, hasFailed: boolean): Promise<void> {
    const [place, range] = [this.#place, this.#range];
    if (!place || !range) return;
    let recorder = this.#recorder;
    if (!recorder) {
      // A build is not recorded, but what people then do in its range is.
      recorder = await this.#startRecording(place, lease);
      recorder.stage({ stage: 'plan', status: 'ok', fields: { plan: range.plan } });
      await range.recordFromNow(recorder);
    }
    const isKept = hasFailed || this.#setup.mode === 'build';
    const held = new HeldRange(place, { range, recorder, isKept, session: this.#play?.session });
    this.#held = held;
    const timer = isKept ? undefined : this.#startClock();
    await this.#update({ status: isKept ? 'kept' : 'running' });
    this.#settled.resolve({ run: this.#summary, build: this.#build });
    const by = await unlessAborted(this.#ending.promise, this.#abort.signal).catch(() => undefined);
    clearTimeout(timer);
    try {
      if (by) await this.#update({ ended_by: by });
      await held.player.dismiss(by ?? 'stopped');
      if (by && this.#play) recorder.note(PLAYER_STREAM, { event: 'ended', by });
      if (by) await this.#play?.score();
    } finally {
      await this.#play?.session.close();
      this.#abort.abort();
    }
  }

  #startClock(): NodeJS.Timeout | undefined {
    const seconds = this.#setup.timeLimitSeconds;
    if (seconds === undefined) return undefined;
    const deadline = Date.now() / 1000 + seconds;
    this.#summary = { ...this.#summary, deadline };
    this.#reporter.emit({ type: 'deadline', deadline });
    return setTimeout(() => this.#ending.resolve('time-limit'), seconds * 1000);
  }

  async #writeResult(): Promise<void> {
    const { resultFile } = this.#setup;
    if (!resultFile) return;
    await replaceJson(resultFile, sampleResult(this.#summary, this.#binding ?? null)).catch(
      (error: unknown) => {
        const message = `The result could not be written to ${resultFile}: ${messageOf(error)}`;
        this.#reporter.emit({ type: 'notice', code: 'result-not-written', message });
      },
    );
  }

  async #tearDown(): Promise<void> {
    const range = this.#range;
    this.#range = undefined;
    if (range) await this.#reporter.stage('teardown', {}, () => range.remove());
  }

  async #windDown(): Promise<void> {
    const [place, recorder] = [this.#place, this.#recorder];
    if (!place) return;
    if (this.#range) await this.#update({ status: 'stopping' });
    try {
      await this.#play?.session.close();
      await this.#held?.terminals.closeAll();
      await this.#tearDown();
      await removeLabelled(place.engine, LABEL.run, this.#summary.id);
    } finally {
      this.#recorder = undefined;
      if (recorder) this.#binding = await place.stage('seal', {}, () => recorder.seal());
      if (this.#binding) place.emit({ type: 'sealed', binding: this.#binding });
    }
  }

  #noteGuest({ guest, state }: { guest: string; state: GuestState }): void {
    const others = (this.#summary.stopped_guests ?? []).filter((name) => name !== guest);
    void this.#update({ stopped_guests: state === 'exited' ? [...others, guest] : others });
  }

  #reportFailure(failure: Failure): void {
    this.#summary = { ...this.#summary, failure };
    if (failure.code !== 'cancelled') this.#reporter.emit({ type: 'failure', failure });
  }

  #update(change: Partial<StoredRun> & { status?: RunStatus }): Promise<void> {
    const summary = { ...this.#summary, ...change };
    this.#summary = summary;
    if (change.status) this.#reporter.emit({ type: 'status', status: change.status });
    // In order, and a full disk must not stop a teardown.
    this.#saved = this.#saved.then(() => saveRun(summary)).catch(() => {});
    return this.#saved;
  }
}
