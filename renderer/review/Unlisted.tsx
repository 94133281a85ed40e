import type { ReactNode } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import type { Verdict } from '../../core/verify/report.ts';

const LISTED_FILES = 20;

export function Unlisted({ report }: { report: Verdict }): ReactNode {
  const keys = report.problems.flatMap(({ kind, key }) => (kind === 'unlisted-file' ? key : []));
  if (keys.length === 0) return null;
  return (
    <section className="review-card" data-look="warn">
      <h3>{formatCount(keys.length, 'unlisted file')}</h3>
      <p>No hash covers these, so they are not evidence.</p>
      {keys.slice(0, LISTED_FILES).map((key) => (
        <code key={key}>{key}</code>
      ))}
      {keys.length > LISTED_FILES && <p className="faint">and more</p>}
    </section>
  );
}
