import type { ReactNode } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import { evalCards } from '../../core/verify/eval/cards.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { EvalProblems } from '../review/EvalProblems.tsx';
import { BadgeCard } from '../review/Verdict.tsx';
import { Button } from '../ui/index.ts';
import { SUBSETS } from './grid/arrange.ts';
import type { Report } from './use-eval.ts';

interface ChecksTabProps {
  report: Report;
  rows: EvalRow[];
  onShowDoubtful(): void;
}

/** All that keeps the sentence from green: an anchor and a record's caveats are not among its problems. */
export function ChecksTab({ report, rows, onShowDoubtful }: ChecksTabProps): ReactNode {
  const doubtful = rows.filter(SUBSETS.doubtful.keeps).length;
  // The figures above have the score and containment.
  const cards = evalCards({ ...report, samples: rows }).filter(
    ({ name }) => name === 'samples' || name === 'anchor',
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll eval-sheet review-eval" tabIndex={0}>
      <div className="review-badges">
        {cards.map(({ name, value, standing, shows }) => (
          <BadgeCard key={name} name={name} value={value} tone={standing}>
            <p>{shows}</p>
          </BadgeCard>
        ))}
      </div>
      <EvalProblems problems={report.problems} />
      {doubtful > 0 && (
        <Button onClick={onShowDoubtful}>
          Show the {formatCount(doubtful, 'row')} whose evidence is not green
        </Button>
      )}
    </div>
  );
}
