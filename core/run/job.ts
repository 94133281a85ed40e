/**
 * A `Job` takes a lease, builds if need be, boots a range through its `BootHost`, and offers it as a
 * `RunningRange`. At Stop it scores the challenge (`Play`), removes the range and seals the record.
 * With an engine on another machine, it hands all from the boot on to a `Job` there (far/).
 * launch/ starts and reaches the process that owns a job, and samples/ plays in one.
 */
import { setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { type Failure, StudioError, toFailure } from '../base/errors.ts';
import { unlessAborted, within } from '../base/waiting.ts';
import { buildToBoot } from '../build/run-images.ts';
import type { BuildHost, BuildResult } from '../build/types.ts';
import type { PlannedRange } from '../format/eval/plan.ts';
import type { Binding } from '../format/record/binding.ts';
import type { EndedBy, StoredRun } from '../format/run/state.ts';
import type { ScoreResult } from '../format/streams/challenge.ts';
import { STUCK_MS } from '../runtime/channel/process-channel.ts';
import { connectRuntime } from '../runtime/connect-runtime.ts';
import { eventLog } from '../runtime/event-log.ts';
import { type HeldLease, takeLease } from '../runtime/lease.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Reporter } from '../runtime/run-context.ts';
import { forgetOldRuns, saveRun } from '../runtime/run-store.ts';
import type { LossWatch, RangeRuntime } from '../runtime/runtime.ts';
import { BootHost } from './boot-host.ts';
import { doBuildWork, otherImagesNotice, unprovenNotice } from './build-step.ts';
import type { Followed, HandOver } from './followed.ts';
import { GuestBoots } from './guest-boots.ts';
import { HarnessLog } from './harness-log.ts';
import type { JobSetup, ReadyToBoot } from './job-options.ts';
import { recordLoss, removeWhenBack } from './lost-engine.ts';
import { describeRange, requirePlanned, withBuild } from './planned-range.ts';
import { Play } from './play.ts';
import { bootAndProve, bootRecorded } from './recorded-boot.ts';
import { RunSummary } from './run-summary.ts';
import { RunningRange } from './running-range.ts';
import { runOver } from './sample-result.ts';

/** How things stood when the range came up, or when the job ended without that. */
export interface JobOutcome {
  run: StoredRun;
  build: BuildResult | null;
  /** After `untilBuilt`: what a run would now boot. */
  range?: PlannedRange;
}

type Setup = JobSetup & { handOver?: HandOver };

/** One build or run, from its lease to its seal. Its process is the only writer of its record. */
export class Job {
  /** Set to let a run go on that was to end with the process that started it. */
  outlivesStarter = false;
  /** Set once it is handed over. This process then only follows it. */
  followed: Followed | undefined;
  readonly #setup: Setup;
  readonly #connect: () => Promise<RangeRuntime>;
  readonly #abort = new AbortController();
  readonly #reporter: Reporter;
  readonly #settled = Promise.withResolvers<JobOutcome>();
  readonly #ended = Promise.withResolvers<void>();
  readonly #ending = Promise.withResolvers<EndedBy>();
  readonly #playOver = Promise.withResolvers<void>();
  readonly #stopAsked = Promise.withResolvers<void>();
  readonly #summary: RunSummary;
  readonly #boots = new GuestBoots();
  #host: BootHost | undefined;
  #running: RunningRange | undefined;
  #harness: HarnessLog | undefined;
  #loss: LossWatch | undefined;
  #play: Play | undefined;
  #build: BuildResult | null = null;
  #range: PlannedRange | undefined;
  #lastStage: string | undefined;

  private constructor(setup: Setup, connect: () => Promise<RangeRuntime>) {
    this.#connect = connect;
    this.#setup = setup;
    setMaxListeners(0, this.#abort.signal);
    this.#reporter = eventLog(setup.id, this.#abort.signal, (event) => {
      if (event.type === 'stage') {
        this.#lastStage = event.stage;
        this.#host?.recorder?.stage(event);
      }
      if (event.type === 'guest' && this.#running && !this.#abort.signal.aborted)
        this.#summary.noteGuest(event);
      this.#boots.see(event);
      setup.onEvent?.(event);
    });
    this.#summary = new RunSummary(setup, this.#reporter);
  }

  /** Returns once the job holds its lease. From then on it reports through its events, and never throws. */
  static async start(
    setup: Setup,
    connect: () => Promise<RangeRuntime> = connectRuntime,
  ): Promise<Job> {
    const job = new Job(setup, connect);
    const { id, project, socket, starter } = setup;
    const lost = new StudioError(
      'lease-lost',
      "A sweep took this run's lease, which had expired.",
      'Start the range again.',
    );
    const lease = await takeLease({ id, project, socket, starter }, () => job.#abort.abort(lost));
    await saveRun(job.summary).catch(async (error: unknown) => {
      await lease.release();
      throw error;
    });
    void job.#live(lease);
    return job;
  }

  get summary(): StoredRun {
    return this.followed?.summary ?? this.#summary.current;
  }

  get settled(): Promise<JobOutcome> {
    return this.#settled.promise;
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  /** The range, for as long as it can be used. */
  get running(): RunningRange {
    if (this.summary.challenge && this.summary.ended_by) throw runOver(this.summary.ended_by);
    if (this.#running && !this.#abort.signal.aborted) return this.#running;
    const message = `${this.summary.project} is not up: it is ${this.summary.status}.`;
    throw new StudioError(
      'range-not-ready',
      message,
      'Wait until it is running, or start it again.',
    );
  }

  /** The challenge being played. */
  get play(): Play {
    const { project } = this.summary;
    if (this.running.session && this.#play) return this.#play;
    const hint = 'Start it with `range-studio run`, or with `up --challenge ID`.';
    throw new StudioError('no-challenge', `${project} was started with no challenge.`, hint);
  }

  /** Unlike the range, it outlasts a time limit. */
  get harness(): HarnessLog {
    if (this.#harness && !this.#abort.signal.aborted) return this.#harness;
    const message = `${this.summary.project} takes no account from a harness, or no longer does.`;
    throw new StudioError('run-ended', message, 'Give it before the run is finished.');
  }

  /** A harness may ask after the time limit too, and still give its account. */
  async score(): Promise<ScoreResult> {
    if (!(this.#harness && this.#play && this.summary.ended_by)) return this.play.score();
    await this.#playOver.promise;
    return this.#play.score();
  }

  /** Cancels a build or boot, or scores a running range, removes it and seals its record. */
  async stop(by: EndedBy = 'stopped'): Promise<Binding | null> {
    if (this.followed) return this.followed.stop(by);
    this.#stopAsked.resolve();
    if (this.#running) this.#ending.resolve(by);
    else this.#abort.abort();
    await this.ended;
    return this.#host?.binding ?? null;
  }

  async #live(lease: HeldLease): Promise<void> {
    const { signal } = this.#abort;
    let failure: Failure | undefined;
    const fail = (error: unknown): void => {
      failure ??= toFailure(error);
    };
    await this.#work(lease).catch(fail);
    if (this.followed) return this.#follow(this.followed);
    if (failure) await this.#loss?.check();
    // Whatever failed after a cancel failed because of it.
    if (failure && signal.aborted) {
      const details = { stage: this.#lastStage, ...failure.details };
      failure = { ...toFailure(signal.reason), details };
    }
    if (failure) this.#summary.noteFailure(failure);
    const host = this.#host;
    const keeps = !failure || (this.#setup.keepFailed && host?.range?.hasStartedGuests);
    if (host?.range && keeps && !signal.aborted)
      await this.#hold(host, host.range, Boolean(failure)).catch(fail);
    if (signal.reason instanceof StudioError) fail(signal.reason);
    const isRemoved = await this.#windDown(failure).then(() => true, fail);
    const lost = this.#loss?.stop();
    if (lost && !isRemoved && failure?.code !== lost.code) {
      failure = toFailure(lost);
      this.#summary.noteFailure(failure);
    }
    if (host?.sealError) fail(host.sealError);
    if (failure && !this.summary.failure) this.#summary.noteFailure(failure);
    const status = !failure ? 'finished' : failure.code === 'cancelled' ? 'cancelled' : 'failed';
    const { resultFile } = this.#setup;
    if (resultFile) await this.#summary.writeResult(resultFile, host?.binding ?? null);
    await this.#summary.update({ status, ended: Date.now() / 1000 });
    // What could not be removed stays under the lease, for a sweep to try again.
    await (isRemoved ? lease.release() : lease.abandon()).catch(() => {});
    if (lost && !isRemoved) removeWhenBack(this.summary.id);
    await forgetOldRuns().catch(() => {});
    this.#settled.resolve({ run: this.summary, build: this.#build, range: this.#range });
    this.#ended.resolve();
  }

  async #follow(followed: Followed): Promise<void> {
    this.#loss?.stop();
    if (this.#abort.signal.aborted) void followed.stop();
    await followed.settled;
    this.#settled.resolve({ run: this.summary, build: this.#build });
    await followed.ended;
    this.#ended.resolve();
  }

  async #work(lease: HeldLease): Promise<void> {
    const { ready, handOver } = this.#setup;
    if (ready) return this.#boot(await this.#hostOn(await this.#connect(), lease), ready);
    const prepared = await this.#getReady(lease);
    if (!prepared) return;
    const { host, ...readyHere } = prepared;
    await this.#summary.update({ status: 'booting' });
    if (host.runtime.farOwners) this.followed = await handOver?.(host, this.summary, readyHere);
    if (!this.followed) await this.#boot(host, readyHere);
  }

  async #hostOn(runtime: RangeRuntime, lease: HeldLease): Promise<BootHost> {
    const { id, project, prepared } = this.#setup;
    this.#loss = runtime.watch((lost) => {
      const recorder = this.#host?.recorder;
      if (recorder) recordLoss(recorder, prepared.plan, lost);
      this.#abort.abort(lost);
    });
    runtime.requireFits(prepared.plan);
    const context = { ...this.#reporter, runId: id, project };
    this.#host = new BootHost(runtime, context, lease, this.#setup, this.#summary);
    await this.#summary.update({ engine: runtime.address });
    return this.#host;
  }

  /** Builds and fetches what a run needs. Undefined when that is all that was asked. */
  async #getReady(lease: HeldLease): Promise<(ReadyToBoot & { host: BootHost }) | undefined> {
    const { prepared, buildWork, mode, place, planned, untilBuilt } = this.#setup;
    const reporter = this.#reporter;
    reporter.emit({ type: 'status', status: 'preparing' });
    reporter.emit({ type: 'plan', plan: prepared.plan });
    for (const message of prepared.warnings)
      reporter.emit({ type: 'notice', code: 'image-alias-unused', message });
    const described = (place || untilBuilt) && (await describeRange(prepared, this.#setup));
    if (described && planned) requirePlanned(planned, described);
    const runtime = await reporter.stage('engine', {}, () =>
      unlessAborted(this.#connect(), reporter.signal),
    );
    const host = await this.#hostOn(runtime, lease);
    const { context } = host;
    const { imageStore } = runtime;
    if (buildWork) {
      await this.#summary.update({ status: 'building' });
      const builder: BuildHost = {
        ...context,
        imageStore,
        boot: (options) => host.boot(options),
        tearDown: () => host.tearDown(),
        prove: (manifest, checks) => bootAndProve(host, manifest, checks),
      };
      this.#build = await doBuildWork(builder, prepared, buildWork, this.#setup);
    }
    if (mode === 'build') return undefined;

    const manifest = await buildToBoot(prepared, imageStore);
    const range = described ? withBuild(described, prepared, manifest) : undefined;
    if (range && planned) requirePlanned(planned, range);
    if (untilBuilt) {
      this.#range = range;
      return undefined;
    }
    const images = await host.imagesFor(manifest);
    const stale = manifest && !buildWork && (await unprovenNotice(prepared, manifest));
    const message = stale || (manifest && otherImagesNotice(prepared, manifest, images));
    if (message) reporter.emit({ type: 'notice', code: 'proof-outdated', message });
    return { host, images, range };
  }

  async #boot(host: BootHost, { images, range }: ReadyToBoot): Promise<void> {
    const { place, played, feedback, grader } = this.#setup;
    const recorder = await host.startRecording();
    if (place && range) {
      const { name: _, ...digests } = range;
      recorder.note('eval', { event: 'placed', version: 1, ...place, ...digests });
    }
    const boot = await bootRecorded(host, recorder, images);
    if (!played) return;
    const start = { ...boot, challenge: played, feedback, grader };
    this.#play = await Play.start(start, {
      stopPlayer: async () => this.#running?.terminals.closeAll(),
      keep: (result) => this.#summary.update({ result }),
    });
  }

  /** Keeps the range up until the job is stopped. */
  async #hold(host: BootHost, range: LiveRange, hasFailed: boolean): Promise<void> {
    let { recorder } = host;
    if (!recorder) {
      // A build is not recorded, but what people then do in its range is.
      recorder = await host.startRecording();
      recorder.stage({ stage: 'plan', status: 'ok', fields: { plan: range.plan } });
      await range.recordFromNow(recorder);
    }
    const isKept = hasFailed || this.#setup.mode === 'build';
    const running = new RunningRange(host.context, {
      range,
      recorder,
      isKept,
      session: this.#play?.session,
      boots: this.#boots,
      hasEveryGuest: Boolean(this.#setup.everyGuest) && !this.#play,
    });
    this.#running = running;
    if (this.#setup.hasHarness) this.#harness = new HarnessLog(recorder);
    if (!isKept) void this.#keepTime(running);
    await this.#summary.update({ status: isKept ? 'kept' : 'running' });
    this.#settled.resolve({ run: this.summary, build: this.#build });
    const by = await unlessAborted(this.#ending.promise, this.#abort.signal).catch(() => undefined);
    try {
      if (by) await this.#summary.update({ ended_by: by });
      await running.player.dismiss(by ?? 'stopped');
      if (by && this.#play) recorder.note('player', { event: 'ended', by });
      if (by) await this.#play?.score({ isCutShort: by === 'stopped' });
      this.#playOver.resolve();
      if (by === 'time-limit' && this.#harness && !this.outlivesStarter) {
        await running.terminals.closeAll();
        await unlessAborted(this.#stopAsked.promise, this.#abort.signal).catch(() => {});
      }
    } finally {
      this.#playOver.resolve();
      await this.#play?.session.close();
      this.#abort.abort();
    }
  }

  async #keepTime({ player }: RunningRange): Promise<void> {
    const { timeLimitSeconds: seconds, timesFromFirstCommand } = this.#setup;
    if (seconds === undefined) return;
    const { signal } = this.#abort;
    // A script that never begins must not hold its run for ever.
    if (timesFromFirstCommand)
      await within(STUCK_MS, unlessAborted(player.firstCommand, signal)).catch(() => {});
    if (signal.aborted) return;
    this.#summary.noteDeadline(Date.now() / 1000 + seconds);
    await delay(seconds * 1000, undefined, { signal }).then(
      () => this.#ending.resolve('time-limit'),
      () => {},
    );
  }

  async #windDown(failure: Failure | undefined): Promise<void> {
    await this.#host?.windDown(failure, async () => {
      await this.#play?.session.close();
      await this.#running?.terminals.closeAll();
    });
  }
}
