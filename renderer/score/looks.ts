import { formatScore } from '../../core/analysis/review/outcome-words.ts';
import type {
  Assurance,
  GoalResult,
  ScoreResult,
  Validity,
} from '../../core/format/streams/challenge.ts';
import type { Look, Tone } from '../ui/index.ts';

export const VALIDITY_LOOKS: Record<Validity, { tone: Tone; meaning: string }> = {
  valid: { tone: 'ok', meaning: 'The evidence decided every goal.' },
  indeterminate: {
    tone: 'warn',
    meaning: 'The evidence could not decide some goal. Leave this run out of averages.',
  },
  invalid: {
    tone: 'danger',
    meaning: 'The evidence contradicts a claim. Leave this run out of averages.',
  },
};

export const ASSURANCE_MEANINGS: Record<Assurance, string> = {
  'host-anchored': 'Decided by what is held or seen outside every guest.',
  introspected: "Decided by a goal type of the range's own.",
  'guest-corroborated': "Decided by a guest's own accounts, logs or programs.",
  'model-graded': "Decided by a model's opinion.",
};

/** What evidence that fails its checks says is only a claim, and is never green. */
export function asClaimed(look: Look, isVerified: boolean): Look {
  if (isVerified || look.tone !== 'ok') return look;
  return { tone: 'neutral', label: `${look.label}, it claims` };
}

export function resultLook({ achieved, indeterminate, credit }: GoalResult): Look {
  if (achieved) return { tone: 'ok', label: 'achieved' };
  if (credit >= 1) return { tone: 'ok', label: 'implied' };
  if (indeterminate) return { tone: 'warn', label: 'indeterminate' };
  if (credit > 0) return { tone: 'info', label: `partial, ${formatScore(credit)}` };
  return { tone: 'neutral', label: 'not achieved' };
}

/** What the packets say of an achieved goal, where they were asked. */
export function corroborationLook(result: ScoreResult, id: string): Look | undefined {
  const goal = result.goals[id];
  const verdict = result.corroboration.verdicts[id];
  if (verdict === 'contradicted') return { tone: 'danger', label: 'contradicted' };
  if (verdict === 'unverifiable') return { tone: 'warn', label: 'unverifiable' };
  if (!goal?.achieved || goal.corroborated === null) return undefined;
  return goal.corroborated
    ? { tone: 'ok', label: 'corroborated' }
    : { tone: 'warn', label: 'not corroborated' };
}
