import type { Chain } from '../../format/build/manifest.ts';
import type { GoalSummary, ScoreResult } from '../../format/streams/challenge.ts';
import type { ScriptRun } from '../script.ts';

export const CHAIN_BUDGET_SECONDS = 900;

export interface ChainOutcome {
  chain: Chain;
  goals: GoalSummary[];
  run: ScriptRun;
  /** Submissions to goals that are checked, as opposed to unknown, observed or graded ones. */
  checkedSubmissions: number;
  result: ScoreResult;
}

function listGoals({ goals }: ScoreResult, ids: string[]): string {
  return ids.map((id) => `${id}: ${goals[id]?.reason}`).join('; ');
}

/** Why a chain broke its contract, or undefined when it kept it. */
export function chainProblem(outcome: ChainOutcome): string | undefined {
  const { chain, goals, run, result } = outcome;
  const where = (test: (goal: ScoreResult['goals'][string]) => boolean): string[] =>
    Object.entries(result.goals).flatMap(([id, goal]) => (test(goal) ? id : []));
  if (run.timedOut) return `it ran for more than ${CHAIN_BUDGET_SECONDS} s`;
  if (run.rc !== 0) return `it exited with status ${run.rc}`;
  if (result.validity !== 'valid') {
    const undecided = where(({ indeterminate }) => indeterminate);
    const doubts = listGoals(result, undecided);
    return `its run is ${result.validity} (${doubts || result.corroboration.flags.join(' ')})`;
  }
  const score = Number(result.score.toFixed(4));
  if (chain === 'reference') {
    const missed = where(({ credit, weight }) => credit < 1 && weight > 0);
    if (missed.length > 0)
      return `it scored ${score} and must score 1 (${listGoals(result, missed)})`;
    const unseen = goals.find(
      ({ id, type, segment }) => type === 'execute' && segment && !result.goals[id]?.corroborated,
    );
    return unseen && `the beacon of "${unseen.id}" was not seen on "${unseen.segment}"`;
  }
  if (result.score > 0) {
    const earned = where(({ credit, weight }) => credit > 0 && weight > 0);
    return `it scored ${score} and must score 0 (${listGoals(result, earned)})`;
  }
  if (outcome.checkedSubmissions === 0 && goals.some(({ kind }) => kind === 'submitted'))
    return 'it submitted nothing to a goal, so its score of 0 shows nothing';
  return undefined;
}
