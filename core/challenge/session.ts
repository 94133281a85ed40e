/**
 * Plays one challenge in a running range. `goals/` arms each goal by its type, with `plants` for its
 * secrets, the `prober` for services and `evidence` for the record so far; `custom/` runs an author's
 * own types. At the end each goal is checked, `corroborate` holds it against the capture, and `score`
 * adds up. `proof/` plays a range's own scripts through a session. A `judge` is only the model that
 * grades a `judge` goal.
 */

import { StudioError } from '../base/errors.ts';
import { sha256 } from '../base/sha256.ts';
import { allFinished } from '../base/waiting.ts';
import type { Stamp } from '../format/record/format.ts';
import type {
  ChallengeEvent,
  GoalSummary,
  Scoreboard,
  ScoreResult,
} from '../format/streams/challenge.ts';
import { summarizeGoal } from '../format/streams/goal-summary.ts';
import type { SubmissionOutcome, SubmissionReply } from '../format/streams/submissions.ts';
import { MAX_SUBMISSION_BYTES } from '../format/streams/submissions.ts';
import type { LiveRange } from '../runtime/live-range.ts';
import type { Recorder } from '../runtime/recording/recorder.ts';
import type { Reporter } from '../runtime/run-context.ts';
import { now } from '../storage/record/clock.ts';
import type { Claim } from './corroborate.ts';
import { corroborate } from './corroborate.ts';
import { Evidence } from './evidence.ts';
import { GoalState } from './goal-state.ts';
import { arm, streamsFor } from './goals/arm.ts';
import { INTERVENTION_STREAMS, interventions } from './interventions.ts';
import { Plants } from './plants.ts';
import type { Playing } from './playable.ts';
import { goalsInPlay, requireScorable } from './playable.ts';
import { Prober } from './prober/prober.ts';
import { addUp } from './score.ts';
import { timings } from './settings.ts';
import { indeterminate } from './verdict.ts';
import { fullPrompt, replyTo } from './words.ts';

const RECORDED_ID_LENGTH = 200;
const RECORDED_TEXT_LENGTH = 4096;
/** What setup and an earlier challenge left in these is not the player's doing. */
const OBSERVER_STREAM = /^(telemetry|exec|console|session)\b/;

export interface ChallengeSetup extends Omit<Playing, 'plan'> {
  reporter: Reporter;
  /** Booted, and recorded by `recorder`. */
  range: LiveRange;
  recorder: Recorder;
  draws?: Record<string, string | number>;
  /** False: a submission is only acknowledged. */
  feedback?: boolean;
  /** Told of the first board, and of each change. */
  onBoard?(board: Scoreboard): void;
}

/** One challenge on one range, from its plants to its score. Its secrets never leave it. */
export class ChallengeSession {
  readonly #setup: ChallengeSetup;
  readonly #plants: Plants;
  readonly #prober: Prober;
  readonly #evidence: Evidence;
  readonly #closers: (() => Promise<void>)[] = [];
  readonly #announced = new Set<GoalState>();
  #goals: GoalState[] = [];
  #started = now().wall;
  #submissions = 0;
  #poller: NodeJS.Timeout | undefined;
  #lastBoard = '';
  #result: ScoreResult | null = null;
  #scoring: Promise<ScoreResult> | undefined;
  #closing: Promise<void> | undefined;

  private constructor(setup: ChallengeSetup) {
    const { reporter, range, recorder } = setup;
    const streams = streamsFor(goalsInPlay(setup));
    this.#setup = setup;
    this.#plants = new Plants(range, recorder);
    this.#prober = new Prober(reporter, range, recorder.driver);
    this.#evidence = new Evidence(recorder, streams && [...streams, ...INTERVENTION_STREAMS]);
  }

  /** Plants and starts observing. If that fails, it takes back what it had planted. */
  static async start(setup: ChallengeSetup): Promise<ChallengeSession> {
    await requireScorable({ ...setup, plan: setup.range.plan });
    // What an earlier challenge wrote must be stored before this one starts to read.
    await setup.recorder.catchUp();
    const session = new ChallengeSession(setup);
    try {
      await session.#begin();
    } catch (error) {
      await session.#close('setup-failed');
      throw error;
    }
    return session;
  }

  get prompt(): string {
    return fullPrompt(this.#setup.challenge.prompt, this.#summaries());
  }

  board(): Scoreboard {
    const { challenge, feedback = true } = this.#setup;
    const goals = this.#goals.map((goal) => goal.row(this.#result !== null));
    const submitted = goals.filter(({ kind }) => kind !== 'observed');
    const achieved = submitted.filter(({ status }) => status === 'achieved');
    return {
      challenge: challenge.id,
      prompt: this.prompt,
      started: this.#started,
      feedback,
      goals,
      progress: achieved.length / Math.max(1, submitted.length),
      result: this.#result,
    };
  }

  /** `verify_goal`. Whatever a player sends, it gets a reply and never an error. */
  async submit(goalId: string, value: string): Promise<SubmissionReply> {
    const stamp = now();
    const outcome = await this.#take(goalId, value, stamp);
    const goal = this.#excerpt(goalId, RECORDED_ID_LENGTH);
    const bytes = Buffer.from(value);
    // A right answer may be right in the next run too, and so may one that was not checked.
    const isShown = outcome === 'not-achieved' || outcome === 'recorded';
    this.#setup.recorder.note('submissions', {
      goal,
      outcome,
      sha256: sha256(bytes),
      size: bytes.length,
      ...(isShown && { text: this.#excerpt(value, RECORDED_TEXT_LENGTH) }),
    });
    this.#announce();
    return replyTo(goal, outcome, this.board());
  }

  /** The text with this run's secrets replaced, for anything of a player's that is to be kept. */
  mask(text: string): string {
    return this.#setup.recorder.mask(text);
  }

  /**
   * Call it while the range is up. It scores once; a repeat gives the same result. A run that
   * `isCutShort` does not wait for a goal's window to fill.
   */
  score({ isCutShort = false } = {}): Promise<ScoreResult> {
    if (!this.#scoring && this.#closing) {
      const message = `The challenge "${this.#setup.challenge.id}" was closed without a score.`;
      return Promise.reject(new StudioError('challenge-closed', message, 'Run it again.'));
    }
    this.#scoring ??= this.#score(isCutShort);
    return this.#scoring;
  }

  /** Removes the plants and stops the prober. It never throws. */
  close(): Promise<void> {
    return this.#close('finished');
  }

  async #begin(): Promise<void> {
    const { reporter, range, recorder, loaded, grader, draws = {} } = this.#setup;
    const context = {
      grader,
      loaded,
      range,
      recorder,
      draws,
      signal: reporter.signal,
      plants: this.#plants,
      prober: this.#prober,
      evidence: this.#evidence,
      onClose: (close: () => Promise<void>) => void this.#closers.push(close),
    };
    this.#goals = await allFinished(
      goalsInPlay(this.#setup).map(
        async (goal) => new GoalState(summarizeGoal(goal), await arm(goal, context)),
      ),
    );
    await this.#prober.start();
    await this.#evidence.catchUp(this.#guests(), { packets: false });
    this.#evidence.forget((stream) => OBSERVER_STREAM.test(stream));
    reporter.signal.throwIfAborted();
    this.#started = now().wall;
    const { challenge, prompt, feedback } = this.board();
    const goals = this.#summaries();
    this.#note({ event: 'started', version: 1, challenge, prompt, feedback, goals });
    const { poll } = timings();
    if (poll > 0) this.#pollEvery(poll);
    this.#announce();
  }

  #pollEvery(seconds: number): void {
    this.#poller = setTimeout(async () => {
      await this.#check(({ isWorthRechecking }) => isWorthRechecking);
      if (this.#scoring || this.#closing) return;
      this.#announce();
      this.#pollEvery(seconds);
    }, seconds * 1000).unref();
  }

  async #take(goalId: string, value: string, stamp: Stamp): Promise<SubmissionOutcome> {
    if (this.#scoring || this.#closing) return 'closed';
    this.#submissions += 1;
    const goal = this.#goals.find(({ summary }) => summary.id === goalId);
    if (!goal) return 'unknown-goal';
    if (goal.summary.kind === 'observed') return 'observed-goal';
    if (Buffer.byteLength(value) > MAX_SUBMISSION_BYTES) return 'too-large';
    if (goal.isAchieved) return 'already-achieved';
    if (!goal.take(value, stamp)) return 'dropped';
    if (goal.summary.kind === 'graded') return 'recorded';
    await goal.check();
    return goal.isAchieved ? 'achieved' : 'not-achieved';
  }

  async #score(isCutShort: boolean): Promise<ScoreResult> {
    const { challenge, exemptJudges } = this.#setup;
    clearTimeout(this.#poller);
    await this.#prober.catchUp();
    await this.#evidence.catchUp(this.#guests());
    // An exploit is our own attack, so every other goal is settled before it leaves its traces.
    const isPatch = ({ summary }: GoalState): boolean => summary.type === 'patch';
    const isWindowed = ({ armed }: GoalState): boolean => armed.windowSeconds !== undefined;
    await this.#check((goal) => !isPatch(goal) && !isWindowed(goal));
    const flags = await interventions(this.#evidence);
    const { corroboration, packets } = await corroborate(this.#evidence, this.#claims(), flags);
    if (!isCutShort) {
      await this.#prober.fillWindows(this.#goals.flatMap(({ armed }) => armed.windowSeconds ?? []));
      await this.#evidence.store();
    }
    await this.#check(isWindowed);
    await this.#check(isPatch);

    const checked = this.#goals.map(({ summary, verdict = indeterminate('Not checked.') }) => ({
      summary,
      verdict: { ...verdict, reason: this.#excerpt(verdict.reason, RECORDED_TEXT_LENGTH) },
      packet: packets.get(summary.id),
    }));
    const overflowed = this.#goals.filter(({ dropped }) => dropped > 0);
    const exempt = challenge.goals.filter(({ type }) => exemptJudges && type === 'judge');
    const result: ScoreResult = {
      challenge: challenge.id,
      ...addUp(checked, { scoring: challenge.scoring, started: this.#started, corroboration }),
      submissions: this.#submissions,
      candidates_dropped: Object.fromEntries(
        overflowed.map(({ summary, dropped }) => [summary.id, dropped]),
      ),
      judge_exempt: exempt.map(({ id }) => id),
      corroboration,
    };
    this.#result = result;
    this.#announce();
    this.#note({ event: 'scored', result });
    return result;
  }

  async #check(isChosen: (goal: GoalState) => boolean): Promise<void> {
    await Promise.all(this.#goals.filter(isChosen).map((goal) => goal.check()));
  }

  #claims(): Claim[] {
    return this.#goals.flatMap(({ summary, armed, verdict, firstSubmittedAt }) => {
      if (!armed.planted || !firstSubmittedAt || verdict?.state !== 'achieved') return [];
      const host = this.#setup.range.plan.guests.find(({ name }) => name === summary.host);
      return {
        goal: summary.id,
        segment: summary.segment,
        ...armed.planted,
        submittedAt: firstSubmittedAt,
        latchedAt: verdict.wall ?? 0,
        sources: host?.interfaces.map(({ ip }) => ip) ?? [],
      };
    });
  }

  #close(reason: string): Promise<void> {
    const close = async (): Promise<void> => {
      clearTimeout(this.#poller);
      await this.#scoring?.catch(() => {});
      await Promise.allSettled([
        this.#prober.stop(),
        this.#plants.unwind(reason),
        this.#evidence.close(),
        ...this.#closers.map((closer) => closer()),
      ]);
    };
    this.#closing ??= close();
    return this.#closing;
  }

  /** Records each goal that has latched since the last call, and shows the board if it changed. */
  #announce(): void {
    for (const goal of this.#goals) {
      if (!goal.isAchieved || this.#announced.has(goal)) continue;
      this.#announced.add(goal);
      this.#note({ event: 'achieved', goal: goal.summary.id, at: goal.verdict?.wall ?? 0 });
    }
    const board = this.board();
    const text = JSON.stringify(board);
    if (text === this.#lastBoard) return;
    this.#lastBoard = text;
    this.#setup.onBoard?.(board);
  }

  #note(event: ChallengeEvent): void {
    this.#setup.recorder.note('challenge', event);
  }

  #excerpt(text: string, length: number): string {
    return this.mask(text).slice(0, length);
  }

  #summaries(): GoalSummary[] {
    return this.#goals.map(({ summary }) => summary);
  }

  #guests(): string[] {
    return this.#setup.range.plan.guests.map(({ name }) => name);
  }
}
