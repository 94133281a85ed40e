import type { ReactNode } from 'react';
import type { Review, VaultReview } from '../../core/analysis/review/details.ts';
import { formatCount } from '../../core/base/quantities.ts';
import { ANCHOR_BREAKS, type Problem } from '../../core/verify/report.ts';
import { stillHolds } from '../../core/verify/words/vault.ts';
import { Button, Facts, ToneIcon } from '../ui/index.ts';
import { useReplayLink } from './replay-link.ts';

const LISTED = 8;
const NEIGHBOURS = 2;
const LINK_TONES = { good: 'ok', broken: 'danger', unverified: 'neutral' } as const;

const shortDigests = (text: string): string =>
  text.replace(/\b([0-9a-f]{16})[0-9a-f]{48}\b/g, (_, head) => `${head}…`);

interface BreakCardProps {
  title: ReactNode;
  action: ReactNode;
  /** The entries around the break. */
  links: { label: string; chain: string; state: keyof typeof LINK_TONES }[];
  facts: Record<string, ReactNode>;
}

function BreakCard({ title, action, links, facts }: BreakCardProps): ReactNode {
  return (
    <section className="review-card" data-look="danger" data-testid="break">
      <div className="actions">
        <strong>{title}</strong>
        <span className="spacer" />
        {action}
      </div>
      <ol className="review-chain" aria-label="Entries around the break, in stored order">
        {links.map(({ label, chain, state }) => (
          <li key={label + chain} data-state={state}>
            <span className="mono actions">
              <ToneIcon tone={LINK_TONES[state]} size={12} /> {label}
            </span>
            <small className="faint">
              {state} · <code>{chain.slice(0, 8)}</code>
            </small>
          </li>
        ))}
      </ol>
      <Facts facts={facts} />
    </section>
  );
}

export function RecordBreak({ problem, review }: { problem: Problem; review: Review }): ReactNode {
  const replay = useReplayLink();
  const { report, outlines } = review;
  const { kind, key, detail, writer } = problem;
  const outline = ANCHOR_BREAKS.includes(kind)
    ? undefined
    : outlines.find((one) => one.writer === writer);
  const links = outline?.aroundBreak ?? [];
  const moment = links.find(({ state }) => state !== 'good') ?? links.at(-1);
  const sound = Object.values(report.writers)
    .filter(({ first_break }) => !first_break)
    .map((one) => one.writer);
  const own = outline
    ? `Of ${writer}'s ${formatCount(outline.entries, 'entry', 'entries')}, the ${outline.goodEntries.toLocaleString('en')} stored before the break hash correctly, though they were not traced to a seal.`
    : `Nothing by ${writer}: the binding does not vouch for it.`;
  const others = sound.length > 0 ? ` Everything by ${sound.join(' and ')} passes.` : '';
  return (
    <BreakCard
      title={
        <>
          <code>{kind}</code> in writer {writer}
        </>
      }
      action={
        moment && (
          <Button size="small" onClick={() => replay({ wall: moment.wall })}>
            Go to this moment
          </Button>
        )
      }
      links={links}
      facts={{
        File: <code>{key}</code>,
        Found: <code title={detail}>{shortDigests(detail)}</code>,
        'Still holds': own + others,
      }}
    />
  );
}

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
  const goToEntry = (): void =>
    document.querySelector(`.review-vault #entry-${at}`)?.scrollIntoView({ block: 'center' });
  return (
    <BreakCard
      title={formatCount(breaks.length, 'problem')}
      action={
        links.length > 0 && (
          <Button size="small" onClick={goToEntry}>
            Go to this entry
          </Button>
        )
      }
      links={links.map(({ position, label, hash }) => ({
        label: `${position} ${label}`,
        chain: hash,
        state: stateOf(position),
      }))}
      facts={{
        Found: [...found, breaks.length > LISTED && 'and more'],
        'Still holds': stillHolds(review),
      }}
    />
  );
}
