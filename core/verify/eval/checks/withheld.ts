import type { Withheld } from '../../report.ts';
import { type EvalInput, nameOf } from '../inputs.ts';
import type { EvalProblem } from '../problems.ts';

/** Each part says which record it is of. */
export function withheldFrom({ log, records }: EvalInput): Withheld[] {
  const parts = records.flatMap((record) =>
    (record.withheld ?? []).map((part): Withheld => ({ ...part, record: nameOf(record) })),
  );
  if (!log.withheld_sha256) return parts;
  return [{ kind: 'log', name: "Inspect's log", sha256: log.withheld_sha256, spans: [] }, ...parts];
}

export function checkWithholding(withheld: Withheld[], { seal }: EvalInput): EvalProblem[] {
  if (withheld.length === 0) return [];
  if (seal)
    return [{ kind: 'withheld', detail: 'Its sender withheld parts of it. Every score is here.' }];
  return [
    { kind: 'record-broken', detail: 'Parts of it were withheld, and no signature says so.' },
  ];
}
