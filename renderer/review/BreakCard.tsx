import type { ReactNode } from 'react';
import type { Problem } from '../../core/evidence/report.ts';
import type { Review } from '../../core/evidence/review.ts';
import { ANCHOR_BREAKS } from '../../core/evidence/verdict-words.ts';
import { showReplay } from '../frame/navigation.ts';
import { Button, Facts, formatCount, ToneIcon } from '../ui/index.ts';

const LINK_TONES = { good: 'ok', broken: 'danger', unverified: 'neutral' } as const;

export function BreakCard({ problem, review }: { problem: Problem; review: Review }): ReactNode {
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
    ? `${outline.goodEntries} of ${formatCount(outline.entries, 'entry', 'entries')} by ${writer} replay before the break, but no seal confirms them.`
    : `Nothing by ${writer}: the outside digests do not vouch for it.`;
  const others = sound.length > 0 ? ` Everything by ${sound.join(' and ')} passes.` : '';
  return (
    <section className="review-card" data-look="danger" data-testid="break">
      <div className="actions">
        <strong>
          <code>{kind}</code> in writer {writer}
        </strong>
        <span className="spacer" />
        {moment && (
          <Button size="small" onClick={() => showReplay(report.location, { wall: moment.wall })}>
            Go to this moment
          </Button>
        )}
      </div>
      <ol className="review-chain" aria-label="Entries around the break, in stored order">
        {links.map(({ label, chain, state }) => (
          <li key={label + chain} data-state={state}>
            <span className="mono">
              <ToneIcon tone={LINK_TONES[state]} size={12} /> {label}
            </span>
            <small className="faint">
              {state} · <code>{chain.slice(0, 8)}</code>
            </small>
          </li>
        ))}
      </ol>
      <Facts facts={{ File: <code>{key}</code>, Found: detail, 'Still holds': own + others }} />
    </section>
  );
}
