import { z } from 'zod';
import { text } from './fields.ts';

export const MOST_PATH_STEPS = 32;
export const PLANTS_FOLDER = 'plants';

export const plantScriptOf = (goal: string): string => `${PLANTS_FOLDER}/${goal}.sh`;

/** These name files, so nothing in them may lead to another folder. */
const fileName = (description: string): z.ZodString =>
  z
    .string()
    .regex(/^[a-z0-9][a-z0-9_-]*$/)
    .describe(description);

const drawnStepSchema = z.strictObject({
  step: text('Which step of the library it is.'),
  from: text('The guest on which the attacker takes it.'),
  to: text('The host that has the weakness.'),
  goal: fileName('The goal that shows that it was taken.'),
  user: text('The login that it leads to.'),
  password: text("That login's password."),
  word: text('What its files, shares and databases are named after.'),
  found: z
    .array(z.string())
    .optional()
    .describe('What it needed and the range already had, which stays if the step is removed.'),
});

/** `path` in range.studio.yaml: a note of what was drawn. Nothing is built from it. */
export const pathSchema = z.strictObject({
  challenge: fileName('The challenge that has its goals.'),
  steps: z.array(drawnStepSchema).max(MOST_PATH_STEPS).describe('Its steps, in order.'),
});

export type DrawnStep = z.output<typeof drawnStepSchema>;
export type AttackPath = z.output<typeof pathSchema>;
