/** A judge's address and key stay with the client, so a far owner has the client do the grading. */
import type { Duplex } from 'node:stream';
import { messageOf } from '../../base/errors.ts';
import { unlessAborted } from '../../base/waiting.ts';
import type { Grader } from '../../challenge/armed-goal.ts';
import { configuredGrader } from '../../challenge/goals/judge.ts';
import { indeterminate, type Verdict } from '../../challenge/verdict.ts';
import { ItemReader, jsonLine, misbehaved, question } from './protocol.ts';

/** Far more than a challenge can ask for. It bounds what the other machine can spend of a key. */
const MAX_GRADES = 1000;

/** The owner's half. A submission waits for as long as there is no client. */
export class GradeQueue {
  readonly #waiting = new Map<number, { line: string; answer(verdict: Verdict): void }>();
  #asked = 0;
  #client: Duplex | undefined;
  #refusal: Verdict | undefined;

  readonly grade: Grader = async ({ id: goal }, submission, signal) => {
    if (this.#refusal) return this.#refusal;
    const id = this.#asked++;
    const { promise, resolve } = Promise.withResolvers<Verdict>();
    const line = jsonLine({ id, goal, submission });
    this.#waiting.set(id, { line, answer: resolve });
    this.#client?.write(line);
    return unlessAborted(promise, signal)
      .catch(() => indeterminate('The run was stopped before the judge had answered.'))
      .finally(() => this.#waiting.delete(id));
  };

  async serve(client: Duplex): Promise<void> {
    this.#client = client;
    for (const { line } of this.#waiting.values()) client.write(line);
    const reader = new ItemReader(client);
    for (let line = await reader.line(); line; line = await reader.line()) {
      const { id, verdict } = JSON.parse(line);
      this.#waiting.get(id)?.answer(verdict);
    }
  }

  giveUp(): void {
    this.#refusal = indeterminate('No client came back to ask the judge.');
    for (const { answer } of this.#waiting.values()) answer(this.#refusal);
  }
}

/** The client's half. The owner names a goal, and so cannot have the judge asked anything else. */
export function gradingBy(
  rubrics: Record<string, string>,
  signal: AbortSignal,
): (owner: Duplex) => Promise<undefined> {
  const known = new Map(Object.entries(rubrics));
  let grades = 0;
  return async (owner) => {
    const reader = new ItemReader(owner);
    for (let next = await reader.item(question); next; next = await reader.item(question)) {
      const { id, goal, submission } = next;
      const rubric = known.get(goal);
      if (rubric === undefined || ++grades > MAX_GRADES)
        throw misbehaved('asked the judge for more than the challenge does');
      const grade = async (): Promise<Verdict> =>
        configuredGrader(goal)({ id: goal, rubric }, submission, signal);
      void grade()
        .catch((error: unknown) => indeterminate(messageOf(error)))
        .then((verdict) => signal.aborted || owner.write(jsonLine({ id, verdict })));
    }
  };
}
