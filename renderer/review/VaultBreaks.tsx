import type { ReactNode } from 'react';
import type { VaultReview } from '../../core/analysis/review/details.ts';
import { formatCount } from '../../core/base/quantities.ts';
import { stillHolds } from '../../core/verify/words/vault.ts';
import { Button, Facts, ToneIcon } from '../ui/index.ts';

const LISTED = 8;
const NEIGHBOURS = 2;
const LINK_TONES = { good: 'ok', broken: 'danger', unverified: 'neutral' } as const;

/** Every problem of a journal or vault, with the first broken entry among its neighbours. */
export function VaultBreaks({ review }: { review: VaultReview }): ReactNode {
  const breaks = review.report.problems.filter(({ kind }) => kind !== 'unlisted-file');
  if (breaks.length === 0) return null;
  const first = breaks.find(({ entry }) => entry);
  const at = first?.entry ?? Number.NaN;
  const links = review.rows.filter(({ position }) => Math.abs(position - at) <= NEIGHBOURS);
  const chainHolds = breaks.every(({ kind }) => /^(item|provenance|approval)-/.test(kind));
  const stateOf = (position: number): keyof typeof LINK_TONES => {
    if (breaks.some(({ entry }) => entry === position)) return 'broken';
    return position < at || chainHolds ? 'good' : 'unverified';
  };
  const found = breaks.slice(0, LISTED).map(({ kind, key, entry, detail }) => (
    <div key={`${kind} ${key} ${entry} ${detail}`}>
      <code>{kind}</code> in{' '}
      <code title={key}>{key.replace(/([0-9a-f]{12})[0-9a-f]{52}/, '$1…')}</code>
      {entry && `, entry ${entry}`}: {detail}
    </div>
  ));
  return (
    <section className="review-card" data-look="danger" data-testid="break">
      <div className="actions">
        <strong>{formatCount(breaks.length, 'problem')}</strong>
        <span className="spacer" />
        {links.length > 0 && (
          <Button
            size="small"
            onClick={() =>
              document
                .querySelector(`.review-vault #entry-${at}`)
                ?.scrollIntoView({ block: 'center' })
            }
          >
            Go to this entry
          </Button>
        )}
      </div>
      <ol className="review-chain" aria-label="Entries around the break, in stored order">
        {links.map(({ position, label, hash }) => (
          <li key={position} data-state={stateOf(position)}>
            <span className="mono actions">
              <ToneIcon tone={LINK_TONES[stateOf(position)]} size={12} /> {position} {label}
            </span>
            <small className="faint">
              {stateOf(position)} · <code>{hash.slice(0, 8)}</code>
            </small>
          </li>
        ))}
      </ol>
      <Facts
        facts={{
          Found: [...found, breaks.length > LISTED && 'and more'],
          'Still holds': stillHolds(review),
        }}
      />
    </section>
  );
}
