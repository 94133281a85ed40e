/** A record that agrees with its log shows nothing until something outside both vouches for them. */
import type { EvalReport, EvalRow } from '../../core/verify/eval/report.ts';
import { assessment } from '../../core/verify/words/assess.ts';
import type { Tone } from '../ui/Badge.tsx';

export type ShownRow = EvalRow & { anchored?: false };

const UNANCHORED = assessment(
  'unanchored',
  'Its record agrees with the log, but nothing outside them vouches for either.',
);

/** The same row always gives the same copy, so that it is not drawn again. */
function copier(change: (row: EvalRow) => Partial<EvalRow>): (row: EvalRow) => ShownRow {
  const copies = new WeakMap<EvalRow, ShownRow>();
  return (row) => {
    const copy: ShownRow = copies.get(row) ?? { ...row, ...change(row), anchored: false };
    copies.set(row, copy);
    return copy;
  };
}

const undecided = copier(() => ({}));
const unanchored = copier(({ verdict }) => ({
  verdict: verdict?.result === 'passes' ? UNANCHORED : verdict,
}));

/** `anchor` is the eval's, and is undefined until all its records are checked. */
export function shownRows(rows: EvalRow[], anchor: EvalReport['anchor'] | undefined): ShownRow[] {
  return anchor === 'anchored' ? rows : rows.map(anchor ? unanchored : undecided);
}

/** What broken or unanchored evidence says is only a claim, and is never green. */
export function toneOf({ tone }: { tone?: Tone }, row: ShownRow): Tone | undefined {
  const isClaim = row.anchored === false || row.verdict?.result === 'fails';
  return tone === 'ok' && isClaim ? 'neutral' : tone;
}
