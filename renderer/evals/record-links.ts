import type { EvalRow } from '../../core/verify/eval/report.ts';
import { giveAnchors } from '../review/given-anchors.ts';
import { showReplay, showReview } from '../window/navigation.ts';
import type { Moment } from './grid/columns.ts';
import { rowName } from './grid/row-key.ts';
import type { Report } from './use-eval.ts';

export interface RecordLinks {
  replay(row: EvalRow, moment?: Moment): void;
  review(row: EvalRow): void;
}

/** The rest of a double click would land on whatever Replay has put under the pointer. */
function ignoreSecondClick(): void {
  const listening = new AbortController();
  const ignore = (event: MouseEvent): void => {
    if (event.detail < 2 || event.type === 'click') listening.abort();
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const type of ['mousedown', 'click'] as const)
    addEventListener(type, ignore, { capture: true, signal: listening.signal });
}

/** A record is held to the seals in the log, which anchor it only if something vouches for the log. */
export function recordLinks(report: Report | undefined): RecordLinks {
  const [isAnchored, isCopy] = [report?.anchor === 'anchored', Boolean(report?.sealed_at)];
  const anchored = ({ record, seals }: EvalRow): string | null => {
    if (record && seals) giveAnchors(record, { expectSeals: seals, digestsConfirmed: isAnchored });
    return record;
  };
  return {
    replay(row, moment) {
      const record = anchored(row);
      if (!record) return;
      ignoreSecondClick();
      showReplay(record, { ...moment, sample: rowName(row), isCopy });
    },
    review(row) {
      const record = anchored(row);
      if (record) showReview(record);
    },
  };
}
