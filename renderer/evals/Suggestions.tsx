import { Columns2, Dices } from 'lucide-react';
import { Fragment, type ReactNode, useMemo } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { meanWords } from '../../core/verify/eval/words.ts';
import { EmptyState, ListRow } from '../ui/index.ts';
import type { Arrange } from './arrangement.ts';
import { disagreements } from './disagreements.ts';
import { rowKey } from './grid/row-key.ts';
import { scoreText } from './labels.ts';
import { type Luck, luckOf } from './luck.ts';

const MOST_PAIRS = 12;
const MOST_DRAWS = 6;
const HOW =
  'Tick any two samples in the grid, to see them side by side from their first difference.';

function DrawCard({ luck, onClick }: { luck: Luck; onClick(): void }): ReactNode {
  const { draw, values } = luck;
  return (
    <button
      type="button"
      className="eval-luck"
      data-testid="eval-luck"
      title={`Group the samples by ${draw}`}
      onClick={onClick}
    >
      <strong className="actions">
        <Dices size={14} className="faint" aria-hidden /> <span className="truncate">{draw}</span>
      </strong>
      {values.map((one) => (
        <Fragment key={one.value}>
          <code className="truncate">{one.value}</code>
          <span className="eval-bar">
            <span style={{ width: `${100 * (one.mean ?? 0)}%` }} />
          </span>
          <span className="numeric">{meanWords(one)}</span>
          <small className="faint numeric">n = {one.counted}</small>
        </Fragment>
      ))}
    </button>
  );
}

/** Where to start looking, before two samples are chosen. */
export function Suggestions({ rows, arrange }: { rows: EvalRow[]; arrange: Arrange }): ReactNode {
  const pairs = useMemo(() => disagreements(rows), [rows]);
  const lucks = useMemo(() => luckOf(rows), [rows]);
  if (pairs.length === 0) {
    return (
      <EmptyState icon={Columns2} title="Choose two samples">
        {HOW}
      </EmptyState>
    );
  }
  const groupBy = (draw: string): void =>
    arrange({ tab: 'samples', subset: 'all', filter: '', groupBy: `draw:${draw}`, closed: [] });
  return (
    <div className="scroll eval-sheet">
      <h3>{formatCount(pairs.length, 'sample')} scored differently from one epoch to another</h3>
      <div className="eval-suggestions">
        {pairs.slice(0, MOST_PAIRS).map(([best, worst]) => (
          <ListRow
            key={best.id}
            icon={<Columns2 size={14} className="faint" aria-hidden />}
            detail={`${scoreText(best)} in epoch ${best.epoch}, and ${scoreText(worst)} in epoch ${worst.epoch}`}
            onClick={() => arrange({ picked: [rowKey(best), rowKey(worst)] })}
          >
            {best.id}
          </ListRow>
        ))}
      </div>
      <p className="faint">{HOW}</p>
      {lucks.length > 0 && (
        <>
          <h3>The mean by what was drawn</h3>
          <div className="eval-lucks">
            {lucks.slice(0, MOST_DRAWS).map((luck) => (
              <DrawCard key={luck.draw} luck={luck} onClick={() => groupBy(luck.draw)} />
            ))}
          </div>
          <p className="faint">
            The draw that goes most closely with the score is first. That is inferred from the
            scores: two samples side by side show what happened.
          </p>
        </>
      )}
    </div>
  );
}
