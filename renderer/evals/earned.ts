/** A record that agrees with its log shows nothing until something outside both vouches for them. */
import type { EvalReport, EvalRow } from '../../core/verify/eval/report.ts';
import type { Tone } from '../ui/Badge.tsx';

export type ShownRow = EvalRow & { anchored?: false };

/** The same row always gives the same copy, so that it is not drawn again. */
const claims = new WeakMap<EvalRow, ShownRow>();

function asClaim(row: EvalRow): ShownRow {
  const copy: ShownRow = claims.get(row) ?? { ...row, anchored: false };
  claims.set(row, copy);
  return copy;
}

/** `anchor` is the eval's, and is undefined until all its records are checked. */
export function shownRows(rows: EvalRow[], anchor: EvalReport['anchor'] | undefined): ShownRow[] {
  return anchor === 'anchored' ? rows : rows.map(asClaim);
}

/** What broken or unanchored evidence says is only a claim, and is never green. */
export function toneOf({ tone }: { tone?: Tone }, row: ShownRow): Tone | undefined {
  const isClaim = row.anchored === false || row.verdict?.result === 'fails';
  return tone === 'ok' && isClaim ? 'neutral' : tone;
}
