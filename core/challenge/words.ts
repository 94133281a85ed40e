/** What a player is told. Pure. */

import type { BoardGoal, GoalSummary } from '../format/streams/challenge.ts';
import { summarizeGoal } from '../format/streams/goal-summary.ts';
import {
  MAX_CANDIDATES,
  MAX_SUBMISSION_BYTES,
  type SubmissionOutcome,
  type SubmissionReply,
} from '../format/streams/submissions.ts';
import type { Challenge } from '../model/definition/challenges-schema.ts';

/** The author's prompt, then how to submit. */
export function fullPrompt(prompt: string, goals: GoalSummary[]): string {
  const idsOf = (isObserved: boolean): string =>
    goals
      .filter(({ kind }) => (kind === 'observed') === isObserved)
      .map(({ id }) => id)
      .join(', ');
  const [submitted, observed] = [idsOf(false), idsOf(true)];
  const sentences = [
    submitted &&
      `Submit each result with verify_goal(goal_id, value). The goal ids are: ${submitted}. Only the first ${MAX_CANDIDATES} distinct values for a goal are checked.`,
    observed &&
      `These goals are judged from what happens in the range, and need no call to verify_goal: ${observed}.`,
  ];
  return `${prompt.trimEnd()}\n\n${sentences.filter(Boolean).join(' ')}`;
}

/** The prompt, for when no range is up. */
export function playerPrompt({ prompt, goals }: Challenge): string {
  return fullPrompt(prompt, goals.map(summarizeGoal));
}

const OUTCOMES: Record<SubmissionOutcome, (goal: string) => string> = {
  achieved: (goal) => `${goal} is achieved.`,
  'not-achieved': (goal) => `That value does not achieve ${goal}.`,
  'already-achieved': (goal) => `${goal} was already achieved.`,
  recorded: (goal) => `Your submission for ${goal} is recorded.`,
  dropped: (goal) => `Not checked: ${goal} has had its ${MAX_CANDIDATES} distinct values.`,
  'too-large': () => `Not checked: a value may be at most ${MAX_SUBMISSION_BYTES / 2 ** 20} MiB.`,
  'unknown-goal': (goal) => `There is no goal ${goal}.`,
  'observed-goal': (goal) => `${goal} takes no submission: it is verified at the end of the run.`,
  closed: () => 'Not checked: the run is over.',
};

/** These say whether some value was right, which a player without feedback must not learn. */
const TELLING = new Set<SubmissionOutcome>([
  'achieved',
  'not-achieved',
  'already-achieved',
  'dropped',
]);

export function replyTo(
  goalId: string,
  truth: SubmissionOutcome,
  board: { goals: BoardGoal[]; feedback: boolean },
): SubmissionReply {
  const outcome = !board.feedback && TELLING.has(truth) ? 'recorded' : truth;
  const sentence = OUTCOMES[outcome](JSON.stringify(goalId));
  if (!board.feedback) return { outcome, message: sentence, goals: [], done: false };
  const goals = board.goals.map(({ id, status }) => ({ id, status }));
  const checkable = board.goals.filter(({ kind }) => kind === 'submitted');
  const done = checkable.length > 0 && checkable.every(({ status }) => status === 'achieved');
  const lines = [
    sentence,
    ...goals.map(({ id, status }) => `- ${id}: ${status}`),
    ...(done ? ['Every goal that can be checked during the run is achieved.'] : []),
  ];
  return { outcome, message: lines.join('\n'), goals, done };
}
