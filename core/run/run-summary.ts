import type { Failure } from '../base/errors.ts';
import { messageOf } from '../base/errors.ts';
import { replaceJson } from '../base/files.ts';
import type { Binding } from '../format/record/binding.ts';
import type { GuestState } from '../format/run/events.ts';
import type { StoredRun } from '../format/run/state.ts';
import type { Reporter } from '../runtime/run-context.ts';
import { saveRun } from '../runtime/run-store.ts';
import type { JobSetup } from './job-options.ts';
import { sampleResult } from './sample-result.ts';

/** How a job stands, as `ps` and the studio read it from disk. */
export class RunSummary {
  current: StoredRun;
  readonly #reporter: Reporter;
  readonly #onSummary: JobSetup['onSummary'];
  #saved: Promise<void> = Promise.resolve();

  constructor(setup: JobSetup, reporter: Reporter) {
    const { id, project, mode, prepared, played, timeLimitSeconds, untilBuilt } = setup;
    this.#reporter = reporter;
    this.#onSummary = setup.onSummary;
    this.current = {
      id,
      project,
      mode: untilBuilt ? 'build' : mode,
      range: prepared.plan.range.name,
      path: prepared.loaded.file,
      status: setup.ready ? 'booting' : 'preparing',
      owner_pid: process.pid,
      started: Date.now() / 1000,
      ended: null,
      evidence: null,
      failure: null,
      engine: null,
      ...(played && { challenge: played.id }),
      ...(timeLimitSeconds && { time_limit_s: timeLimitSeconds }),
    };
  }

  update(change: Partial<StoredRun>): Promise<void> {
    const run = { ...this.current, ...change };
    this.current = run;
    if (change.status) this.#reporter.emit({ type: 'status', status: change.status });
    this.#onSummary?.(run);
    // In order, and a full disk must not stop a teardown.
    this.#saved = this.#saved.then(() => saveRun(run)).catch(() => {});
    return this.#saved;
  }

  noteGuest({ guest, state }: { guest: string; state: GuestState }): void {
    const others = (this.current.stopped_guests ?? []).filter((name) => name !== guest);
    void this.update({ stopped_guests: state === 'exited' ? [...others, guest] : others });
  }

  /** Saved with the next update. */
  noteDeadline(deadline: number): void {
    this.current = { ...this.current, deadline };
    this.#reporter.emit({ type: 'deadline', deadline });
  }

  /** Saved with the next update. */
  noteFailure(failure: Failure): void {
    this.current = { ...this.current, failure };
    if (failure.code !== 'cancelled') this.#reporter.emit({ type: 'failure', failure });
  }

  async writeResult(file: string, binding: Binding | null): Promise<void> {
    await replaceJson(file, sampleResult(this.current, binding)).catch((error: unknown) => {
      const message = `The result could not be written to ${file}: ${messageOf(error)}`;
      this.#reporter.emit({ type: 'notice', code: 'result-not-written', message });
    });
  }
}
