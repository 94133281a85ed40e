import type { ReactNode } from 'react';
import {
  badgeCards,
  type Verdict as Report,
  sentenceOf,
  standingOf,
} from '../../core/review/verdict.ts';
import { ToneIcon } from '../ui/index.ts';

export function Verdict({ report }: { report: Report }): ReactNode {
  return (
    <>
      <div className="review-verdict" role="status">
        <ToneIcon size={26} tone={standingOf(report)} />
        <h2 data-testid="verdict">{sentenceOf(report)}</h2>
      </div>
      <div className="review-badges">
        {badgeCards(report).map(({ name, value, standing: tone, shows, doesNotShow }) => (
          <div
            key={name}
            className="review-card"
            data-look={tone}
            data-testid={`badge-${name}`}
            data-value={value}
          >
            <h3>{name}</h3>
            <strong>
              <ToneIcon tone={tone} size={17} /> {value}
            </strong>
            <p>{shows}</p>
            <p className="faint">
              <b>Does not show:</b> {doesNotShow}
            </p>
          </div>
        ))}
      </div>
    </>
  );
}
