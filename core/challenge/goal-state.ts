import { messageOf } from '../base/errors.ts';
import type { Stamp } from '../format/record/format.ts';
import type { BoardGoal, GoalSummary } from '../format/streams/challenge.ts';
import type { GoalStatus } from '../format/streams/submissions.ts';
import { MAX_CANDIDATES } from '../format/streams/submissions.ts';
import { now } from '../storage/record/clock.ts';
import type { ArmedGoal } from './armed-goal.ts';
import type { Verdict } from './verdict.ts';
import { failed, indeterminate, latch } from './verdict.ts';

/** One goal as it is played: the values submitted for it, and the verdict that it holds. */
export class GoalState {
  readonly summary: GoalSummary;
  readonly armed: ArmedGoal;
  verdict: Verdict | undefined;
  firstSubmittedAt: Stamp | undefined;
  dropped = 0;
  readonly #values: string[] = [];
  #checking: Promise<void> = Promise.resolve();

  constructor(summary: GoalSummary, armed: ArmedGoal) {
    this.summary = { ...summary, ...armed.traits };
    this.armed = armed;
  }

  get isAchieved(): boolean {
    return this.verdict?.state === 'achieved';
  }

  /** Whether a check now could change what the player is told. */
  get isWorthRechecking(): boolean {
    return this.summary.kind === 'submitted' && this.#values.length > 0 && !this.isAchieved;
  }

  /** False when it is one distinct value too many. */
  take(value: string, stamp: Stamp): boolean {
    this.firstSubmittedAt ??= stamp;
    const trimmed = value.trim();
    if (this.#values.includes(trimmed)) return true;
    const hasRoom = this.#values.length < MAX_CANDIDATES;
    if (hasRoom) this.#values.push(trimmed);
    else this.dropped += 1;
    return hasRoom;
  }

  /** Checks take turns, so that none latches over a later one. It never throws. */
  check(): Promise<void> {
    this.#checking = this.#checking.then(async () => {
      if (!this.isAchieved)
        this.verdict = latch(this.verdict, await this.#checkValues(), now().wall);
    });
    return this.#checking;
  }

  row(isScored: boolean): BoardGoal {
    const wall = (this.isAchieved && this.verdict?.wall) || null;
    return { ...this.summary, status: this.#status(isScored), attempts: this.#values.length, wall };
  }

  #status(isScored: boolean): GoalStatus {
    const { kind } = this.summary;
    if (this.isAchieved) return 'achieved';
    if (kind === 'observed') return isScored ? 'not achieved' : 'verified at end of run';
    if (this.#values.length === 0) return 'unattempted';
    return kind === 'graded' && !isScored ? 'recorded (verified at end of run)' : 'not achieved';
  }

  async #checkValues(): Promise<Verdict> {
    if (this.summary.kind !== 'observed' && this.#values.length === 0) {
      return failed('Nothing was submitted.');
    }
    try {
      return await this.armed.check([...this.#values]);
    } catch (error) {
      return indeterminate(`The check failed: ${messageOf(error).replace(/\.$/, '')}.`);
    }
  }
}
