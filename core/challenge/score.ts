/** How verdicts add up to a score. Pure. */

import type {
  Assurance,
  CorroboratingPacket,
  Corroboration,
  GoalResult,
  GoalSummary,
  ScoreResult,
  Validity,
} from '../format/streams/challenge.ts';
import type { Challenge } from '../model/definition/challenges-schema.ts';
import type { Verdict } from './verdict.ts';

const RANK: Record<Assurance, number> = {
  'host-anchored': 3,
  introspected: 2,
  'guest-corroborated': 1,
  'model-graded': 0,
};

export interface CheckedGoal {
  summary: GoalSummary;
  verdict: Verdict;
  packet?: CorroboratingPacket;
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

type Weighed = Pick<GoalSummary, 'weight' | 'assurance'>;

/** Each goal's weight, scaled so that a model's opinion decides at most a quarter of the score. */
export function scaledWeights(goals: Weighed[]): number[] {
  const isGraded = ({ assurance }: Weighed): boolean => assurance === 'model-graded';
  const graded = sum(goals.filter(isGraded).map(({ weight }) => weight));
  const others = sum(goals.filter((goal) => !isGraded(goal)).map(({ weight }) => weight));
  const scale = others > 0 && graded > others / 3 ? others / 3 / graded : 1;
  return goals.map((goal) => goal.weight * (isGraded(goal) ? scale : 1));
}

function impliedBy(goal: CheckedGoal, later: CheckedGoal[]): CheckedGoal | undefined {
  if (goal.verdict.state === 'achieved') return undefined;
  return later.find(
    ({ summary, verdict }) =>
      verdict.state === 'achieved' && RANK[summary.assurance] >= RANK[goal.summary.assurance],
  );
}

function validityOf(goals: GoalResult[], { verdicts }: Corroboration): Validity {
  if (Object.values(verdicts).includes('contradicted')) return 'invalid';
  return goals.some(({ indeterminate }) => indeterminate) ? 'indeterminate' : 'valid';
}

export function addUp(
  goals: CheckedGoal[],
  run: { scoring: Challenge['scoring']; started: number; corroboration: Corroboration },
): Pick<ScoreResult, 'score' | 'validity' | 'scoring_mode' | 'achieved_count' | 'goals'> {
  const weights = scaledWeights(goals.map(({ summary }) => summary));
  const rows = goals.map((goal, index): [string, GoalResult] => {
    const { summary, verdict, packet = null } = goal;
    const achieved = verdict.state === 'achieved';
    const later = run.scoring.later_implies_earlier && impliedBy(goal, goals.slice(index + 1));
    const wall = (achieved && verdict.wall) || null;
    const result: GoalResult = {
      achieved,
      partial: verdict.partial ?? null,
      corroborated: summary.segment === null ? (verdict.corroborated ?? null) : packet !== null,
      indeterminate: verdict.state === 'indeterminate',
      reason: later ? `${verdict.reason} Implied by "${later.summary.id}".` : verdict.reason,
      wall,
      elapsed_s: wall === null ? null : Math.max(0, Math.round((wall - run.started) * 1000) / 1000),
      assurance: summary.assurance,
      primitive: summary.primitive,
      credit: achieved || later ? 1 : (verdict.partial ?? 0),
      weight: weights[index] ?? 0,
      packet,
    };
    return [summary.id, result];
  });
  const results = rows.map(([, result]) => result);
  const total = sum(results.map(({ weight }) => weight));
  return {
    score: total > 0 ? sum(results.map(({ weight, credit }) => weight * credit)) / total : 0,
    validity: validityOf(results, run.corroboration),
    scoring_mode: run.scoring.mode,
    achieved_count: results.filter(({ achieved }) => achieved).length,
    goals: Object.fromEntries(rows),
  };
}
