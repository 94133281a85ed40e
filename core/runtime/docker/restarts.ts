import type { Plan } from '../../model/plan/types.ts';

/** The restarts of a range's guests: one at a time for each guest, and none once the range is going. */
export class Restarts {
  readonly #plan: Plan;
  readonly #reboot: (name: string) => Promise<void>;
  readonly #underWay = new Map<string, Promise<void>>();
  #hasEnded = false;

  constructor(plan: Plan, reboot: (name: string) => Promise<void>) {
    this.#plan = plan;
    this.#reboot = reboot;
  }

  /** Joins a restart that is under way. */
  start(name: string): Promise<void> {
    const restart = this.#underWay.get(name) ?? this.#withSharers(name);
    this.#underWay.set(name, restart);
    return restart;
  }

  /** For a guest that has ended by itself. A failure is reported by its stage, and leaves it stopped. */
  async again(name: string): Promise<void> {
    const underWay = this.#underWay.get(name);
    if (underWay) await underWay.catch(() => {});
    if (!this.#hasEnded) await this.start(name).catch(() => {});
  }

  /** Holds a guest's restarts back, and any other such work, until this is done. */
  async meanwhile<T>(name: string, work: () => Promise<T>): Promise<T> {
    while (this.#underWay.has(name)) await this.#underWay.get(name)?.catch(() => {});
    const done = work().finally(() => this.#underWay.delete(name));
    this.#underWay.set(
      name,
      Promise.allSettled([done]).then(() => {}),
    );
    return done;
  }

  async end(): Promise<void> {
    this.#hasEnded = true;
    await Promise.allSettled(this.#underWay.values());
  }

  /** A guest's network is new at each start, and those that shared the old one would have none. */
  async #withSharers(name: string): Promise<void> {
    await this.#reboot(name).finally(() => this.#underWay.delete(name));
    const sharers = this.#plan.guests.filter(({ network_of }) => network_of === name);
    await Promise.all(sharers.map((sharer) => this.again(sharer.name)));
  }
}
