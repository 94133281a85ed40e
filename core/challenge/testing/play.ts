import { afterAll, expect, onTestFinished } from 'vitest';
import { ownJob } from '../../../app/runs/owner.ts';
import { writeRange } from '../../../app/testing/harness.ts';
import { toYaml } from '../../model/definition/range-spec.ts';
import { validateChallenges } from '../../model/definition/validate.ts';
import { exec } from '../../runtime/channel/operations.ts';
import { customGoalTypes, loadRange } from '../../storage/range/load.ts';
import { ChallengeSession } from '../session.ts';

const jobs = [];
afterAll(() => Promise.all(jobs.map((job) => job.stop())));

/** Boots a range until the file's tests end, for one challenge after another to be played on. */
export async function bootForPlay(spec, files: Record<string, string> = {}, options = {}) {
  const path = writeRange(spec, files);
  const events = [];
  const emit = (event) => void events.push(event);
  const job = await ownJob(
    { path, mode: 'run', asAnotherCopy: true, ...options },
    { onEvent: emit },
  );
  jobs.push(job);
  const { run } = await job.settled;
  expect(run.failure).toBeNull();
  const { range, recorder } = job.running;
  const loaded = await loadRange(path);
  // Declaring telemetry in range.yaml would need a recipe, and so a build.
  const telemetry = loaded.collectors.map(({ name }) => ({ collector: name }));
  const defended = { ...loaded.range, defense: { telemetry } };
  const reporter = { signal: new AbortController().signal, emit };

  /** Starts a challenge with these goals, as challenges.yaml has them, until the test ends. */
  async function start(goals: object[], more = {}) {
    const text = toYaml({ challenges: [{ id: 'test', prompt: 'Go.', goals }] });
    const validated = validateChallenges(text, defended, await customGoalTypes(path));
    expect(validated.issues).toEqual([]);
    const [challenge] = validated.challenges;
    const setup = { reporter, range, recorder, loaded, challenge, onBoard: emit, ...more };
    const session = await ChallengeSession.start(setup);
    onTestFinished(() => session.close());
    return session;
  }

  /** Runs shell text in a guest, requires success, and gives its trimmed output. */
  async function sh(guest: string, script: string, user?: string) {
    const { channel } = range.guest(guest);
    const { rc, stdout, stderr } = await exec(channel, ['sh', '-c', script], { user });
    expect(rc, stderr.toString()).toBe(0);
    return stdout.toString().trim();
  }

  return { job, run, range, recorder, events, loaded, start, sh };
}

/** Each goal's outcome in a word. */
export function outcomes({ goals }) {
  const word = ({ achieved, indeterminate }) =>
    achieved ? 'achieved' : indeterminate ? 'indeterminate' : 'failed';
  return Object.fromEntries(Object.entries(goals).map(([id, goal]) => [id, word(goal)]));
}
