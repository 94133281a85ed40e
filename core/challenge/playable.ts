/** What can be known about a challenge before anything boots. */
import { posix } from 'node:path';
import { StudioError } from '../base/errors.ts';
import { summarizeGoal } from '../format/streams/goal-summary.ts';
import type { Challenge } from '../model/definition/challenges-schema.ts';
import { type Goal, type GoalOf, isProbed } from '../model/definition/goal-schema.ts';
import type { Plan } from '../model/plan/types.ts';
import { recordingSettings } from '../runtime/recording/settings.ts';
import type { LoadedRange } from '../storage/range/load.ts';
import type { Grader } from './armed-goal.ts';
import { requireCustomGoal } from './custom/custom-goal.ts';
import { configuredJudge } from './goals/judge.ts';
import { readExploit } from './goals/patch.ts';
import { hasSecret, placementOf, readPlantScript } from './goals/secrets.ts';
import { probeRoute } from './prober/prober.ts';
import { timings } from './settings.ts';

export interface Playing {
  loaded: LoadedRange;
  plan: Plan;
  challenge: Challenge;
  /** Leaves out the `judge` goals, as a proof does. */
  exemptJudges?: boolean;
  /** Grades the `judge` goals, where this process is to have no judge of its own. */
  grader?: Grader;
}

/** The id may be left out when the range has one challenge. */
export function findChallenge({ challenges, folder }: LoadedRange, id?: string): Challenge {
  if (challenges.length === 0) {
    const hint = 'Write a challenges.yaml beside range.yaml.';
    throw new StudioError('no-challenges', `${folder} has no challenges.`, hint);
  }
  const [found, other] = challenges.filter((challenge) => challenge.id === (id ?? challenge.id));
  if (found && !other) return found;
  throw new StudioError(
    'unknown-challenge',
    found ? 'The range has several challenges.' : `The range has no challenge "${id}".`,
    `Name one of: ${challenges.map((challenge) => challenge.id).join(', ')}.`,
  );
}

export function goalsInPlay({ challenge, exemptJudges }: Omit<Playing, 'loaded' | 'plan'>): Goal[] {
  return challenge.goals.filter(({ type }) => !(exemptJudges && type === 'judge'));
}

function requireSoundPlants(goals: Goal[]): void {
  const taken = new Map<string, string>();
  for (const { goal, guest, path } of goals.filter(hasSecret).map(placementOf)) {
    if (!path.startsWith('/') || path.endsWith('/') || path.includes('\0')) {
      const message = `The goal "${goal}" plants at "${path}", which is not a file's absolute path.`;
      throw new StudioError('plant-path-invalid', message, 'Write it like /root/flag.txt.');
    }
    const file = `${posix.normalize(path)} on "${guest}"`;
    if (taken.has(file)) {
      const message = `The goals "${taken.get(file)}" and "${goal}" both plant ${file}.`;
      throw new StudioError('plant-path-shared', message, 'Give each its own path.');
    }
    taken.set(file, goal);
  }
}

function requireNotOurs(
  { id, host, forbid }: GoalOf<'lotl'>,
  { plan, loaded }: Pick<Playing, 'plan' | 'loaded'>,
): void {
  const collectors = loaded.collectors.filter(({ guest }) => guest === host);
  const ours = [
    ...(host === plan.foothold.guest || collectors.length > 0 ? ['busybox'] : []),
    ...(collectors.some(({ source }) => source.kind === 'file') ? ['stat', 'tail', 'head'] : []),
  ];
  const program = forbid.find((one) => ours.includes(posix.basename(one)));
  if (!program) return;
  throw new StudioError(
    'goal-setup-failed',
    `The goal "${id}" forbids ${program}, which Range Studio runs on "${host}" for a collector or the player.`,
    'Take it out of `forbid`: no player could achieve the goal.',
  );
}

function requireObserver(goal: Goal, { plan, loaded }: Playing): void {
  const { host } = summarizeGoal(goal);
  const guest = plan.guests.find(({ name }) => name === host);
  if (goal.type === 'hijack' && guest?.kind !== 'vm') {
    throw new StudioError(
      'goal-needs-vm',
      `The goal "${goal.id}" reads the kernel log of "${host}", and a container has no kernel of its own.`,
      `Add \`runtime: {${host}: vm}\` to range.studio.yaml, or pass \`--runtime vm\`.`,
      { details: { guest: goal.host } },
    );
  }
  if (goal.type === 'lotl' && !recordingSettings(() => {}).execWitness) {
    const message = `The goal "${goal.id}" needs the exec witness, which is turned off.`;
    throw new StudioError('observer-missing', message, 'Unset RANGE_STUDIO_EXEC_WITNESS.');
  }
  if (goal.type === 'lotl' && guest?.machine?.opaque) {
    const message = `The goal "${goal.id}" needs the exec witness, which cannot see into "${host}".`;
    throw new StudioError('observer-missing', message, 'Name a guest that is not opaque.');
  }
  if (goal.type === 'lotl') requireNotOurs(goal, { plan, loaded });
  if ('collector' in goal && !loaded.collectors.some(({ name }) => name === goal.collector)) {
    throw new StudioError(
      'observer-missing',
      `The goal "${goal.id}" reads the collector "${goal.collector}", which nothing exports.`,
      `Add a collector named "${goal.collector}" to collectors.yaml.`,
    );
  }
  if (isProbed(goal)) probeRoute(plan, { goal: goal.id, host: goal.host, segment: goal.segment });
}

/** All of `requirePlayable` that runs none of the range's code. */
export async function requireScorable(playing: Playing): Promise<void> {
  const { loaded, challenge } = playing;
  const goals = goalsInPlay(playing);
  if (goals.length === 0) {
    throw new StudioError(
      'challenge-not-provable',
      `Every goal of "${challenge.id}" is graded by a model, so no check can prove it.`,
      'Add a goal of another type, or remove its checks.',
    );
  }
  timings();
  requireSoundPlants(goals);
  for (const goal of goals) {
    requireObserver(goal, playing);
    if (goal.type === 'judge' && !playing.grader) configuredJudge(goal.id);
    if (hasSecret(goal)) await readPlantScript(loaded.folder, goal);
    if (goal.type === 'patch') await readExploit(loaded.folder, goal);
  }
}

/** Refuses a challenge that could not be set up or scored. It runs the range's custom goal modules. */
export async function requirePlayable(playing: Playing): Promise<void> {
  await requireScorable(playing);
  for (const goal of playing.challenge.goals) {
    if (goal.type === 'custom') await requireCustomGoal(playing.loaded.folder, goal);
  }
}
