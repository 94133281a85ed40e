import { ChallengeSession, type ChallengeSetup } from '../challenge/session.ts';
import type { ScoreResult } from '../challenge/types.ts';
import type { Workplace } from '../runtime/workplace.ts';

type Keep = (result: ScoreResult) => Promise<void>;

/** A run's challenge, reported through the run's events. */
export class Play {
  readonly session: ChallengeSession;
  readonly #place: Workplace;
  readonly #keep: Keep;
  #scored: Promise<ScoreResult> | undefined;

  private constructor(session: ChallengeSession, place: Workplace, keep: Keep) {
    this.session = session;
    this.#place = place;
    this.#keep = keep;
  }

  static async start(setup: ChallengeSetup, keep: Keep): Promise<Play> {
    const { place, challenge } = setup;
    const session = await place.stage('plant', { challenge: challenge.id }, () =>
      ChallengeSession.start({
        ...setup,
        onBoard: (board) => place.emit({ type: 'scoreboard', board }),
      }),
    );
    return new Play(session, place, keep);
  }

  /** Scores once. A repeat gives the same result. */
  score(): Promise<ScoreResult> {
    this.#scored ??= this.#place.stage('score', {}, async (fields) => {
      const result = await this.session.score();
      Object.assign(fields, { score: result.score, validity: result.validity });
      await this.#keep(result);
      this.#place.emit({ type: 'score', result });
      return result;
    });
    return this.#scored;
  }
}
