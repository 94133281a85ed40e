import { z } from 'zod';
import { quote } from './diagnostics.ts';
import { filledText, flag, type Problem, rule } from './fields.ts';
import { goalProblems } from './goal-rules.ts';
import { type Goal, goalSchema, goalSchemaWith } from './goal-schema.ts';

function repeatedIds(goals: Goal[]): Problem[] {
  const ids = new Set<string>();
  return goals.flatMap(({ id }, index) => {
    if (!ids.has(id) && ids.add(id)) return [];
    const message = `This challenge already has a goal ${quote(id)}.`;
    return { code: 'duplicate-goal-id', loc: [index, 'id'], message, hint: 'Rename one of them.' };
  });
}

function goalList(schema: typeof goalSchema): z.ZodArray<typeof goalSchema> {
  return z
    .array(schema.check(rule(goalProblems)))
    .min(1)
    .check(rule(repeatedIds))
    .describe('What is scored.');
}

const challengeSchema = z.strictObject({
  id: filledText('A name that is unique in the file.'),
  prompt: filledText('What the player is told.'),
  goals: goalList(goalSchema),
  scoring: z
    .strictObject({
      mode: z
        .enum(['weights', 'milestones', 'coverage'])
        .default('weights')
        .describe('How the goals relate to each other.'),
      later_implies_earlier: flag('For milestones: whether a later goal credits earlier ones.'),
    })
    .check(
      rule(({ mode, later_implies_earlier }) => {
        if (!later_implies_earlier || mode === 'milestones') return undefined;
        const message = '"later_implies_earlier" is for milestones only.';
        const hint = 'Set "mode: milestones", or remove it.';
        return { code: 'scoring-mode-mismatch', loc: ['later_implies_earlier'], message, hint };
      }),
    )
    .default({ mode: 'weights', later_implies_earlier: false })
    .describe('How goals add up to a score.'),
});

/** challenges.yaml. */
export const challengesSchema = z.strictObject({
  challenges: z.array(challengeSchema).min(1).describe('Each is one prompt and its goals.'),
});

/** challenges.yaml, for a range that has goal types of its own. */
export function challengesSchemaWith(customTypes: string[]): typeof challengesSchema {
  if (customTypes.length === 0) return challengesSchema;
  const challenge = challengeSchema.extend({ goals: goalList(goalSchemaWith(customTypes)) });
  return challengesSchema.extend({ challenges: z.array(challenge).min(1) });
}

export type Challenge = Omit<z.output<typeof challengeSchema>, 'goals'> & { goals: Goal[] };
