import type { Chain } from '../../format/build/manifest.ts';
import { summarizeGoal } from '../../format/streams/goal-summary.ts';
import type { Goal } from '../../model/definition/goal-schema.ts';
import { GOAL_TYPES } from '../../model/edit/challenge-operations.ts';

const OPENINGS: Record<Chain, string> = {
  reference: 'Solves the challenge, and must score 1.',
  insufficient: 'Goes part of the way, submits what it saw there, and must score 0.',
  forged: 'Submits made-up values, and must score 0.',
};

const VALUES: Record<Chain, string> = {
  reference: '$(: print what the solution finds)',
  insufficient: '$(: print what falls short)',
  forged: '0123456789abcdef0123456789abcdef',
};

const GOAL_ID = /^[a-z0-9][a-z0-9._-]*$/;

function isChecked(goal: { type: string }): boolean {
  return GOAL_TYPES.has(goal.type) && summarizeGoal(goal as Goal).kind === 'submitted';
}

/** The start of a chain's script, with a line for each goal that takes a submission. */
export function chainTemplate(
  chain: Chain,
  goals: readonly { id: string; type: string }[],
): string {
  const submitted = goals.filter((goal) => GOAL_ID.test(goal.id) && isChecked(goal));
  return [
    '#!/bin/bash',
    `# ${OPENINGS[chain]}`,
    '# It runs as root on the foothold. To submit, print: SUBMIT GOAL VALUE',
    'set -euo pipefail',
    '',
    ...submitted.map(({ id }) => `echo "SUBMIT ${id} ${VALUES[chain]}"`),
    '',
  ].join('\n');
}
