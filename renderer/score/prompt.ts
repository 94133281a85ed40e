import { fullPrompt } from '../../core/challenge/words.ts';
import type { GoalSummary } from '../../core/format/streams/challenge.ts';

/** A prompt without its paragraph about `verify_goal`, which a person has fields for instead. */
export function authorsPrompt(prompt: string, goals: GoalSummary[]): string {
  const added = fullPrompt('', goals);
  return prompt.endsWith(added) ? prompt.slice(0, -added.length) : prompt;
}
