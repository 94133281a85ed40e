import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { shippedPath } from '../../../../base/installation.ts';

/**
 * Written by Inspect 0.3.298. In `run`, from before there were plans, `lab` and `small` have bindings
 * and a third sample has none. `retried` is an `eval-retry` of the tests' `scripted.py`, and its
 * accounts are those that were sealed into its records.
 */
export const logFixture = (
  name: 'run.eval' | 'run.json' | 'retried.eval' | 'retried-accounts.json',
) => shippedPath('core/analysis/review/eval-log/fixtures', name);

/** Copies both logs into a folder, with their records beside them. */
export function writeLogs(folder: string) {
  const [lab, small] = ['lab', 'small'].map((id) => join(folder, 'run.evidence', `${id}_1_1`));
  cpSync(shippedPath('core/analysis/containment/fixtures/record-v1'), lab, { recursive: true });
  cpSync(shippedPath('core/storage/record/fixtures/record-v1'), small, { recursive: true });
  for (const name of ['run.eval', 'run.json'] as const)
    cpSync(logFixture(name), join(folder, name));
  return { lab, small, log: join(folder, 'run.eval') };
}
