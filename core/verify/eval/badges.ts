/** The four badges of a record, for a whole eval. Each is as bad as that of its worst record. */
import { isContradiction } from '../pass-rule.ts';
import type { Badges } from '../report.ts';
import type { EvalRecord } from './inputs.ts';
import type { EvalProblem } from './problems.ts';
import type { EvalReport, EvalRow } from './report.ts';

const SEALS_WORST_FIRST = ['unsealed', 'reaped', 'incomplete'] as const;

export function evalBadges(
  problems: EvalProblem[],
  records: EvalRecord[],
  anchor: Badges['anchor'],
): Badges {
  const caveats = new Set(records.flatMap((record) => record.caveats));
  const coverages = new Set(records.map(({ facts }) => facts.coverage));
  const isFull = coverages.size === 1 && coverages.has('full');
  // A signature by another key than the one given says nothing against the contents.
  const breaks = problems.filter(
    (one) =>
      isContradiction(one) &&
      one.kind !== 'timestamp' &&
      !(one.kind === 'signature' && anchor === 'mismatch'),
  );
  return {
    integrity: breaks.length > 0 ? 'broken' : 'intact',
    seal:
      SEALS_WORST_FIRST.find((one) => caveats.has(one)) ??
      (records.length > 0 ? 'complete' : 'unsealed'),
    anchor,
    coverage: isFull ? 'full' : coverages.has('partial') ? 'partial' : 'unknown',
  };
}

/** It held only if every attempt has a record that shows so. */
export function evalContainment(rows: EvalRow[]): EvalReport['containment'] {
  const found = new Set(rows.filter(({ attempt }) => attempt > 0).map((row) => row.containment));
  if (found.has('violated')) return 'violated';
  return found.size === 1 && found.has('held') ? 'held' : 'inconclusive';
}
