import { ChallengeSession, type ChallengeSetup } from '../challenge/session.ts';
import type { ScoreResult } from '../format/streams/challenge.ts';
import type { Reporter } from '../runtime/run-context.ts';

interface Hooks {
  /** What runs in a terminal would otherwise act on the range while it is judged. */
  stopPlayer(): Promise<void>;
  keep(result: ScoreResult): Promise<void>;
}

/** A run's challenge, reported through the run's events. */
export class Play {
  readonly session: ChallengeSession;
  readonly #reporter: Reporter;
  readonly #hooks: Hooks;
  #scored: Promise<ScoreResult> | undefined;

  private constructor(session: ChallengeSession, reporter: Reporter, hooks: Hooks) {
    this.session = session;
    this.#reporter = reporter;
    this.#hooks = hooks;
  }

  static async start(setup: ChallengeSetup, hooks: Hooks): Promise<Play> {
    const { reporter, challenge } = setup;
    const session = await reporter.stage('plant', { challenge: challenge.id }, () =>
      ChallengeSession.start({
        ...setup,
        onBoard: (board) => reporter.emit({ type: 'scoreboard', board }),
      }),
    );
    return new Play(session, reporter, hooks);
  }

  /** Scores once. A repeat gives the same result. */
  score(options: { isCutShort?: boolean } = {}): Promise<ScoreResult> {
    this.#scored ??= this.#reporter.stage('score', {}, async (fields) => {
      await this.#hooks.stopPlayer();
      const result = await this.session.score(options);
      Object.assign(fields, { score: result.score, validity: result.validity });
      await this.#hooks.keep(result);
      this.#reporter.emit({ type: 'score', result });
      return result;
    });
    return this.#scored;
  }
}
