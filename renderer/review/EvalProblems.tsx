import type { ReactNode } from 'react';
import { problemGroups } from '../../core/verify/eval/cards.ts';
import type { EvalProblem } from '../../core/verify/eval/problems.ts';
import { ToneIcon } from '../ui/index.ts';
import './eval-review.css';

const SHOWN = 3;
const LISTED = 200;

function Details({ problems }: { problems: EvalProblem[] }): ReactNode {
  return [...new Set(problems.map(({ detail }) => detail))].map((detail) => (
    <p key={detail}>{detail}</p>
  ));
}

/** Each kind of problem once, the gravest first. */
export function EvalProblems({ problems }: { problems: EvalProblem[] }): ReactNode {
  if (problems.length === 0) return null;
  return (
    <section className="review-card" aria-label="Problems">
      <h3>Found</h3>
      <dl className="eval-problems">
        {problemGroups(problems).map(({ kind, title, standing, problems: those }) => (
          <div key={kind} data-testid={`problem-${kind}`}>
            <dt>
              <ToneIcon tone={standing} size={14} /> {title}
            </dt>
            <dd>
              <Details problems={those.slice(0, SHOWN)} />
              {those.length > SHOWN && (
                <details>
                  <summary>{those.length - SHOWN} more</summary>
                  <Details problems={those.slice(SHOWN, LISTED)} />
                  {those.length > LISTED && (
                    <p className="faint">The exported report has them all.</p>
                  )}
                </details>
              )}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}
