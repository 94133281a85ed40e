import { isSound, type Paired, quoted, sealsKey } from '../attempts.ts';
import type { EvalProblem } from '../problems.ts';

/** A receipt may be passed on without its record, so none may say what its record does not. */
export function checkReceipts({ receipts = [], records }: Paired): EvalProblem[] {
  const bySeals = new Map(records.map((record) => [sealsKey(record.seals), record]));
  return receipts.flatMap(({ name, seals, isSigned, containment }) => {
    const record = bySeals.get(sealsKey(seals));
    const found = isSound(record) ? record.facts.containment : null;
    let what: string | undefined;
    if (!isSigned) what = "does not have the signer's signature";
    else if (!record) what = 'is for no record that is here';
    else if (containment && found && containment !== found)
      what = `says "${containment}", and its record shows "${found}"`;
    return what ? { kind: 'receipt-differs', detail: `The receipt ${quoted(name)} ${what}.` } : [];
  });
}
