/** How each step of the path stands: by the definition, and by the proof of the last build. */

import type { Proof } from '../../../core/format/build/manifest.ts';
import { type CheckedStep, describeShortcut } from '../../../core/model/path/check-path.ts';
import type { Tone } from '../../ui/index.ts';

export interface Outcome {
  word: 'broken' | 'failed' | 'not reached' | 'not proven' | 'passed';
  tone: Tone;
  /** What is wrong, if anything. */
  note?: string;
}

export function outcomesOf(
  steps: readonly CheckedStep[],
  challenge: string | undefined,
  proof: Proof | undefined,
): Outcome[] {
  const reference = proof?.results.find(
    (one) => one.check === 'reference' && one.challenge === challenge,
  );
  const stoppedAt = steps.find(({ goal }) => !reference?.achieved?.includes(goal));
  return steps.map((step): Outcome => {
    const { broken, shortcut, goal } = step;
    const note = shortcut && describeShortcut(shortcut);
    if (broken) return { word: 'broken', tone: 'danger', note: broken };
    if (!reference?.achieved) return { word: 'not proven', tone: shortcut ? 'warn' : 'info', note };
    if (reference.achieved.includes(goal))
      return { word: 'passed', tone: shortcut ? 'warn' : 'ok', note };
    if (step === stoppedAt) return { word: 'failed', tone: 'danger', note: reference.detail };
    return { word: 'not reached', tone: 'neutral', note };
  });
}
