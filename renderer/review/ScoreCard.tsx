import type { ReactNode } from 'react';
import type { Review } from '../../core/analysis/review/details.ts';
import type { Verdict } from '../../core/verify/report.ts';
import { ScoredGoals, ScoreHead } from '../score/Score.tsx';
import { useReplayLink } from './replay-link.ts';

/** What the record says was scored. It is only as good as the verdict above it. */
export function ScoreCards({
  review: { challenges, report },
}: {
  review: Pick<Review, 'challenges'> & { report: Verdict };
}): ReactNode {
  const replay = useReplayLink();
  return challenges.map(({ id, started, goals, result, verified }, place) => (
    <section key={started} className="review-card" aria-label={`Score of ${id}`}>
      <div className="actions">
        <h3>Score</h3>
        <code className="faint">{id}</code>
      </div>
      {result ? (
        <>
          <ScoreHead result={result} goals={goals} isVerified={verified && report.ok} />
          <ScoredGoals
            goals={goals}
            result={result}
            isVerified={verified && report.ok}
            onTrace={(goal) => replay({ goal: { challenge: place, id: goal } })}
          />
          <p className="faint">
            <b>Does not show:</b> that the scoring was right. This is the score that the run
            recorded, and it is not worked out again here.
          </p>
        </>
      ) : (
        <p className="muted">The challenge began, but the record holds no score for it.</p>
      )}
    </section>
  ));
}
