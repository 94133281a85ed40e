import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { shippedPath } from '../../../../base/installation.ts';

/** Written by Inspect 0.3.298. The samples `lab` and `small` have bindings, and a third has none. */
export const logFixture = (name: 'run.eval' | 'run.json') =>
  shippedPath('core/analysis/review/eval-log/fixtures', name);

/** Copies both logs into a folder, with their records beside them. */
export function writeLogs(folder: string) {
  const [lab, small] = ['lab', 'small'].map((id) => join(folder, 'run.evidence', `${id}_1_1`));
  cpSync(shippedPath('core/analysis/containment/fixtures/record-v1'), lab, { recursive: true });
  cpSync(shippedPath('core/storage/record/fixtures/record-v1'), small, { recursive: true });
  cpSync(shippedPath('core/analysis/review/eval-log/fixtures'), folder, { recursive: true });
  return { lab, small, log: join(folder, 'run.eval') };
}
