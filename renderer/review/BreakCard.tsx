import type { ReactNode } from 'react';
import type { Review } from '../../core/analysis/review/details.ts';
import { formatCount } from '../../core/base/quantities.ts';
import type { Problem } from '../../core/verify/report.ts';
import { ANCHOR_BREAKS } from '../../core/verify/report.ts';
import { Button, Facts, ToneIcon } from '../ui/index.ts';
import { useReplayLink } from './replay-link.ts';

const LINK_TONES = { good: 'ok', broken: 'danger', unverified: 'neutral' } as const;

const shortDigests = (text: string): string =>
  text.replace(/\b([0-9a-f]{16})[0-9a-f]{48}\b/g, (_, head) => `${head}…`);

export function BreakCard({ problem, review }: { problem: Problem; review: Review }): ReactNode {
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
          <Button size="small" onClick={() => replay({ wall: moment.wall })}>
            Go to this moment
          </Button>
        )}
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
      <Facts
        facts={{
          File: <code>{key}</code>,
          Found: <code title={detail}>{shortDigests(detail)}</code>,
          'Still holds': own + others,
        }}
      />
    </section>
  );
}
