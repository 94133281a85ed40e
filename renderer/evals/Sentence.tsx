import type { ReactNode } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import { meanWords } from '../../core/verify/eval/words.ts';
import { Headline } from '../review/Verdict.tsx';
import { Button } from '../ui/index.ts';
import { showReview } from '../window/navigation.ts';
import type { EvalState, Report } from './use-eval.ts';

/** Until it has ended, being unfinished is no fault. A violation does not wait for the end. */
function SoFar({ report }: { report: Report }): ReactNode {
  const { played, planned, counted, problems } = report;
  const violated = problems.filter(({ kind }) => kind === 'violated').length;
  const facts = [
    `${played} of ${formatCount(planned, 'sample')} played so far`,
    counted > 0 && `the mean is ${meanWords(report)}`,
    violated > 0 && `${violated} broke containment`,
  ];
  const sentence = `${facts.filter(Boolean).join('; ')}.`;
  return <Headline {...report} sentence={sentence} isBusy={violated === 0} />;
}

interface SentenceProps {
  location: string;
  state: EvalState;
  isLive: boolean;
}

export function Sentence({ location, state, isLive }: SentenceProps): ReactNode {
  const { report, checked, total } = state;
  if (!report) {
    const sentence = `Checking its records: ${checked} of ${formatCount(total, 'record')}…`;
    return (
      <div className="eval-sentence">
        <Headline result="skipped" standing="warn" sentence={sentence} isBusy />
        <progress aria-label="Records checked" value={checked} max={total || 1} />
      </div>
    );
  }
  const { result, anchor, played, planned } = report;
  return (
    <div className="eval-sentence">
      {isLive && result === 'unfinished' ? <SoFar report={report} /> : <Headline {...report} />}
      {anchor === 'unanchored' && result !== 'fails' && !isLive && played > 0 && (
        <Button size="small" onClick={() => showReview(location)}>
          Anchor it in Review
        </Button>
      )}
      {isLive && <progress aria-label="Samples played" value={played} max={planned || 1} />}
    </div>
  );
}
