import { type Failure, messageOf, StudioError } from '../base/errors.ts';
import { imagesForRun } from '../build/run-images.ts';
import type { Manifest } from '../format/build/manifest.ts';
import type { Binding } from '../format/record/binding.ts';
import type { Image } from '../runtime/images/image.ts';
import type { HeldLease } from '../runtime/lease.ts';
import type { BootOptions, LiveRange } from '../runtime/live-range.ts';
import { sweep } from '../runtime/reaper.ts';
import { recordSink } from '../runtime/recording/record-store.ts';
import { Recorder } from '../runtime/recording/recorder.ts';
import type { RunContext } from '../runtime/run-context.ts';
import type { RangeRuntime } from '../runtime/runtime.ts';
import type { JobSetup } from './job-options.ts';
import type { RunSummary } from './run-summary.ts';

/** Keeps hold of a job's range and recorder, so that they are removed and sealed whatever fails. */
export class BootHost {
  readonly runtime: RangeRuntime;
  readonly context: RunContext;
  readonly lease: HeldLease;
  readonly setup: JobSetup;
  range: LiveRange | undefined;
  recorder: Recorder | undefined;
  binding: Binding | undefined;
  /** Why a record that was begun has no binding. */
  sealError: unknown;
  readonly #summary: RunSummary;

  constructor(
    runtime: RangeRuntime,
    context: RunContext,
    lease: HeldLease,
    setup: JobSetup,
    summary: RunSummary,
  ) {
    this.runtime = runtime;
    this.context = context;
    this.lease = lease;
    this.setup = setup;
    this.#summary = summary;
  }

  async boot(options: Omit<BootOptions, 'containers' | 'onQueued' | 'sweep'>): Promise<LiveRange> {
    const range = await this.runtime.createRange(this.context, {
      ...options,
      containers: this.setup.prepared.containers,
      readinessSeconds: this.setup.readinessSeconds,
      hasRivals: this.setup.ready !== undefined,
      onQueued: this.queueWatcher(),
      sweep: () => sweep(this.runtime),
    });
    this.range = range;
    await range.boot();
    return range;
  }

  /** Shows the job as queued, and afterwards as it is now. */
  queueWatcher(): BootOptions['onQueued'] {
    const before = this.#summary.current.status;
    return (queued) => void this.#summary.update({ status: queued ? 'queued' : before });
  }

  imagesFor(manifest: Manifest | undefined): Promise<Map<string, Image>> {
    return imagesForRun(this.runtime.imageStore, this.context, this.setup, manifest);
  }

  /** Makes this the job's own record. */
  keepRecord(location: string): Promise<void> {
    return this.#summary.update({ evidence: location });
  }

  async startRecording(): Promise<Recorder> {
    const { id, project, prepared, recordAt, recordWatcher, sampleId = project } = this.setup;
    const sink = recordSink(id, this.lease, recordAt);
    // Saved first, so that a sweep can find every record that has begun.
    await this.keepRecord(sink.location);
    const { collectors } = prepared.loaded;
    this.recorder = new Recorder(
      this.context,
      sink,
      { id, project: sampleId },
      collectors,
      recordWatcher,
    );
    return this.recorder;
  }

  async tearDown(): Promise<void> {
    const { range } = this;
    this.range = undefined;
    if (range) await this.context.stage('teardown', {}, () => range.remove());
  }

  /** Removes all that the job made, after `release`. The record is sealed even if either fails. */
  async windDown(failure: Failure | undefined, release: () => Promise<void>): Promise<void> {
    const { context, recorder } = this;
    let fault = failure?.message;
    if (this.range) await this.#summary.update({ status: 'stopping' });
    try {
      await release();
      await this.tearDown();
      await this.runtime.removeRun(this.setup.id);
    } catch (error) {
      fault ??= messageOf(error);
      throw error;
    } finally {
      this.recorder = undefined;
      // Otherwise a log could leave out a poor score by saying that its run broke.
      if (fault && this.setup.place)
        recorder?.note('eval', { event: 'failed', message: recorder.mask(fault) });
      try {
        if (recorder) this.binding = await context.stage('seal', {}, () => sealWhole(recorder));
      } catch (error) {
        this.sealError = error;
      }
      if (this.binding) context.emit({ type: 'sealed', binding: this.binding });
    }
  }
}

async function sealWhole(recorder: Recorder): Promise<Binding> {
  const binding = await recorder.seal();
  if (binding?.seals.host && binding.seals.driver) return binding;
  throw new StudioError(
    'record-unsealed',
    `The record at ${recorder.location} could not be sealed, so nothing vouches for this run.`,
    'Check that it can be reached and written, and has room. Then run it again.',
  );
}
