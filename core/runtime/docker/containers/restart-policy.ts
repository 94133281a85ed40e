import type { ContainerSettings } from '../../../model/definition/container-schema.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 60_000;
/** A program that ran this long was not failing to start. */
const STABLE_MS = 10_000;

/** Whether a program that ended starts again, and when: the engine's own rules. */
export class RestartPolicy {
  readonly #settings: ContainerSettings;
  #restarts = 0;
  #pauseMs = 0;

  constructor(settings: ContainerSettings = {}) {
    this.#settings = settings;
  }

  /** How long to wait before starting it again, or undefined to leave it stopped. */
  next(status: number, ranMs: number): number | undefined {
    const { restart, max_restarts = Number.POSITIVE_INFINITY } = this.#settings;
    if (!restart || (restart === 'on-failure' && status === 0)) return undefined;
    if (++this.#restarts > max_restarts) return undefined;
    const doubled = ranMs < STABLE_MS ? this.#pauseMs * 2 : 0;
    this.#pauseMs = Math.min(Math.max(doubled, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    return this.#pauseMs;
  }
}
