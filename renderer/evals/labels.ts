import type { EvalLog } from '../../core/format/eval/log.ts';
import { formatDateTime, type Look } from '../ui/index.ts';

/** None is green: that an eval has finished says nothing of its verdict. */
export const STATUS_LOOKS: Record<EvalLog['status'], Look> = {
  running: { tone: 'busy', label: 'Running' },
  finished: { tone: 'neutral', label: 'Finished' },
  cancelled: { tone: 'warn', label: 'Stopped' },
  crashed: { tone: 'danger', label: 'Crashed' },
};

/** A script is known by its digest, of which a little will do. */
export const modelName = (model: string): string =>
  model.replace(/^script:([0-9a-f]{8})[0-9a-f]{56}$/, 'script $1');

export function createdText(created: string): string {
  const wall = Date.parse(created) / 1000;
  return Number.isNaN(wall) ? '' : formatDateTime(wall);
}
