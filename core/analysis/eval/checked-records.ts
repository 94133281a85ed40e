/** An eval's records, as far as they have been checked. */
import { toFailure } from '../../base/errors.ts';
import { isS3 } from '../../storage/s3/address.ts';
import { type EvalInput, type EvalRecord, unreadableRecord } from '../../verify/eval/inputs.ts';
import type { Report } from '../../verify/report.ts';
import type { EvalContents, EvalSource, RecordPlace } from './eval-contents.ts';
import { inBatches } from './in-batches.ts';
import { type Memory, openMemory } from './remembered.ts';
import { SampleReaders } from './sample-readers.ts';

/** An eval that stays open has all its records looked at again, which is to take a twentieth of its time at most. */
const RECHECK = { leastPauseMs: 10_000, pauseFactor: 20 };

export interface CheckOptions extends Pick<EvalInput, 'isLogTrusted'> {
  signal?: AbortSignal;
  /** Use and keep verdicts in the cache. That is for looking at an eval, never for vouching for one. */
  remember?: boolean;
  /** Hold each record against the binding that this machine kept for its run. By default, yes. */
  useKept?: boolean;
  /** Gets each record's whole report, in no set order. No verdict is then taken from the cache. */
  onVerified?(report: Report): void | Promise<void>;
}

export class CheckedRecords {
  readonly #name: string | null;
  readonly #options: CheckOptions;
  readonly #known = new Map<string, EvalRecord>();
  #memory: Memory | undefined;
  #recheckAt = 0;

  constructor({ name }: EvalSource, options: CheckOptions) {
    this.#name = name;
    this.#options = options;
  }

  /** A record can change with no sign in the log. A sealed eval's are our own copies, and do not. */
  get isRecheckDue(): boolean {
    return this.#name !== null && performance.now() >= this.#recheckAt;
  }

  /** Yields how many are checked, now and then. While an eval runs, sealed records wait for a recheck. */
  async *check({ places, log }: EvalContents): AsyncGenerator<number, void> {
    const { signal, remember, useKept = true, onVerified } = this.#options;
    if (remember && this.#name) this.#memory ??= await openMemory(this.#name);
    const isRunning = runningIn(log);
    const isWhole = log.status !== 'running' || this.isRecheckDue;
    const due = places.filter(({ location }) => {
      const record = this.#known.get(location);
      return isWhole || !record || !(isSettled(record) || isRunning(record));
    });
    const [isFirst, started] = [this.#known.size === 0, performance.now()];
    const readers = new SampleReaders(signal);
    const checkOne = async (place: RecordPlace): Promise<void> => {
      const request = { ...place, useKept };
      const reading = onVerified
        ? readers.call('checkAfresh', request)
        : readers.call('checkRecord', request, this.#memory).then((record) => ({ record }));
      const { record, report }: { record?: EvalRecord; report?: Report } = await reading.catch(
        (error: unknown) => ({
          record: unreadableRecord(place.location, toFailure(error).message),
        }),
      );
      signal?.throwIfAborted();
      if (report) await onVerified?.(report);
      if (record) this.#known.set(place.location, record);
      else this.#known.delete(place.location);
    };
    let checked = places.length - due.length;
    try {
      for await (const { length } of inBatches(due, readers.appetite, checkOne)) {
        checked += length;
        yield checked;
      }
    } finally {
      await readers.close();
    }
    // The first look reads every byte, and says nothing of how long the next will take.
    if (isWhole) this.#planRecheck(places, isFirst ? 0 : performance.now() - started);
  }

  /** Never for records in S3, which would be downloaded each time. */
  #planRecheck(places: RecordPlace[], tookMs: number): void {
    const pauseMs = Math.max(RECHECK.leastPauseMs, RECHECK.pauseFactor * tookMs);
    const isRemote = places.some(({ location }) => isS3(location));
    this.#recheckAt = isRemote ? Number.POSITIVE_INFINITY : performance.now() + pauseMs;
  }

  inputFor({ plan, log, places, unlisted, seal, receipts }: EvalContents): EvalInput {
    const isRunning = runningIn(log);
    // A record that is still being written would be faulted for all that it lacks.
    const records = places.flatMap(({ location }) => {
      const record = this.#known.get(location);
      return record && !isRunning(record) ? record : [];
    });
    return {
      plan,
      log,
      records,
      unlisted,
      seal,
      receipts,
      isLogTrusted: this.#options.isLogTrusted,
    };
  }
}

const isSettled = ({ verdict, caveats }: EvalRecord): boolean =>
  verdict.result !== 'skipped' && verdict.result !== 'fails' && !caveats.includes('unsealed');

function runningIn({ attempts }: EvalContents['log']): (record: EvalRecord) => boolean {
  const orders = new Set(attempts.map(({ state, order }) => state === 'running' && order));
  return ({ place, caveats }) =>
    place !== null && orders.has(place.order) && caveats.includes('unsealed');
}
