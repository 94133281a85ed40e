import type { EvalHeading } from '../../core/analysis/eval/types.ts';
import { formatScore } from '../../core/base/quantities.ts';
import type { EvalLog } from '../../core/format/eval/log.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import type { Look } from '../ui/index.ts';

/** None is green: that an eval has finished says nothing of its verdict. */
export const STATUS_LOOKS: Record<EvalLog['status'], Look> = {
  running: { tone: 'busy', label: 'Running' },
  finished: { tone: 'neutral', label: 'Finished' },
  cancelled: { tone: 'warn', label: 'Stopped' },
  crashed: { tone: 'danger', label: 'Crashed' },
};

/** A file that says it is running may have been cut, or its writer killed, long ago. */
export function statusLook({ status, cut }: EvalHeading, isLive: boolean): Look {
  if (cut) return { tone: 'danger', label: 'Cut short' };
  if (status === 'running' && !isLive) return { tone: 'warn', label: 'Unfinished' };
  return STATUS_LOOKS[status];
}

export const scoreText = ({ score }: EvalRow): string =>
  score === null ? '–' : formatScore(score);

/** A script is known by its digest, of which a little will do. */
export const modelName = (model: string): string =>
  model.replace(/^script:([0-9a-f]{8})[0-9a-f]{56}$/, 'script $1');
