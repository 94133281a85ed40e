/** One try at a sample of a harness's eval, from its place in the plan to its outcome. */
import { type Failure, toFailure } from '../../base/errors.ts';
import type { LoggedAttempt } from '../../format/eval/log.ts';
import type { EvalPlace, PlannedRange } from '../../format/eval/plan.ts';
import type { HarnessEvent } from '../../format/streams/harness.ts';
import type { SampleResult } from '../../run/sample-result.ts';
import { claimAttempt, endAttempt } from '../../storage/eval/eval-store.ts';
import { readPlan, readStoredEval } from '../../storage/eval/read-eval.ts';

/** The harness keeps this in its log, which so anchors the records of tries that it threw away. */
export interface LoggedPlace extends EvalPlace {
  earlier: (Pick<LoggedAttempt, 'attempt' | 'order' | 'binding'> & { failure: string | null })[];
}

/** How the harness says that the sample came out. */
interface Reported {
  score: number | null;
  failure: Pick<Failure, 'message'> | null;
}

export class HarnessAttempt {
  readonly place: EvalPlace;
  readonly planned: PlannedRange[];
  #reported: Reported = { score: null, failure: { message: 'The harness left before its end.' } };

  private constructor(place: EvalPlace, planned: PlannedRange[]) {
    this.place = place;
    this.planned = planned;
  }

  static async claim(id: string, sample: string, epoch: number): Promise<HarnessAttempt> {
    const { plan } = await readPlan(id);
    return new HarnessAttempt(await claimAttempt(id, sample, epoch), plan.ranges);
  }

  async loggedPlace(): Promise<LoggedPlace> {
    const { place } = this;
    const all = place.attempt === 1 ? [] : (await readStoredEval(place.eval)).log.attempts;
    const earlier = all
      .filter(({ id, epoch }) => id === place.sample && epoch === place.epoch)
      .filter(({ attempt }) => attempt < place.attempt)
      .map(({ attempt, order, binding, failure }) => ({
        attempt,
        order,
        binding: binding && { location: binding.location, seals: binding.seals },
        failure: failure?.message ?? null,
      }));
    return { ...place, earlier };
  }

  see(lines: HarnessEvent[]): void {
    const closing = lines.find((line) => line.event === 'account');
    if (!closing) return;
    const [score = null] = Object.values(closing.scores);
    this.#reported = { score, failure: closing.error ? { message: closing.error } : null };
  }

  /** The harness's score is the one that counts: a task may have a scorer of its own. */
  end(result: SampleResult): Promise<void> {
    const { score, failure } = this.#reported;
    const validity = result.validity ?? (score === null ? null : 'valid');
    const outcome = { ...result, score, validity, failure: result.failure ?? failure };
    return endAttempt(this.place, outcome);
  }

  fail(error: unknown): Promise<void> {
    return endAttempt(this.place, { failure: toFailure(error) });
  }
}
