import type { EvalRow } from '../../core/verify/eval/report.ts';
import { giveAnchors } from '../review/given-anchors.ts';
import { showReplay, showReview } from '../window/navigation.ts';
import type { Moment } from './grid/columns.ts';

export interface RecordLinks {
  replay(row: EvalRow, moment?: Moment): void;
  review(row: EvalRow): void;
}

/** A record is held to the seals in the log, which anchor it only if something vouches for the log. */
export function recordLinks(isAnchored: boolean): RecordLinks {
  const anchored = ({ record, seals }: EvalRow): string | null => {
    if (record && seals) giveAnchors(record, { expectSeals: seals, digestsConfirmed: isAnchored });
    return record;
  };
  return {
    replay(row, moment) {
      const record = anchored(row);
      if (record) showReplay(record, { ...moment, from: 'evals' });
    },
    review(row) {
      const record = anchored(row);
      if (record) showReview(record);
    },
  };
}
