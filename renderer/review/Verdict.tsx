import type { ReactNode } from 'react';
import { BADGE_NAMES, isGreen, type Report } from '../../core/evidence/report.ts';
import { badgeWords, verdictSentence } from '../../core/evidence/verdict-words.ts';
import { type Tone, ToneIcon } from '../ui/index.ts';

const TONES: Record<string, Tone> = { broken: 'danger', mismatch: 'danger', unknown: 'neutral' };

export function Verdict({ report }: { report: Report }): ReactNode {
  const { badges, ok } = report;
  const isTrusted =
    badges.anchor === 'anchored' && badges.seal === 'complete' && badges.coverage !== 'partial';
  return (
    <>
      <div className="review-verdict" role="status">
        <ToneIcon size={26} tone={ok ? (isTrusted ? 'ok' : 'warn') : 'danger'} />
        <h2 data-testid="verdict">{verdictSentence(report)}</h2>
      </div>
      <div className="review-badges">
        {BADGE_NAMES.map((name) => {
          const tone = isGreen(badges, name) ? 'ok' : (TONES[badges[name]] ?? 'warn');
          const { shows, doesNotShow } = badgeWords(name, badges[name]);
          return (
            <div
              key={name}
              className="review-card"
              data-look={tone}
              data-testid={`badge-${name}`}
              data-value={badges[name]}
            >
              <h3>{name}</h3>
              <strong>
                <ToneIcon tone={tone} size={17} /> {badges[name]}
              </strong>
              <p>{shows}</p>
              <p className="faint">
                <b>Does not show:</b> {doesNotShow}
              </p>
            </div>
          );
        })}
      </div>
    </>
  );
}
