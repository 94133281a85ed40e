import type { ReactNode } from 'react';
import type { Verdict as Report } from '../../core/verify/report.ts';
import { type Assessment, assess, badgeCards } from '../../core/verify/words/assess.ts';
import { type Noted, noteCards } from '../../core/verify/words/notes.ts';
import { type Tone, ToneIcon } from '../ui/index.ts';

export function Headline({
  standing,
  sentence,
  isBusy,
}: Assessment & { isBusy?: boolean }): ReactNode {
  return (
    <div className="review-verdict" role="status">
      <ToneIcon size={26} tone={isBusy ? 'busy' : standing} />
      <h2 data-testid="verdict" data-standing={isBusy ? undefined : standing}>
        {sentence}
      </h2>
    </div>
  );
}

interface BadgeCardProps {
  name: string;
  value: string;
  label?: string;
  tone: Tone;
  children: ReactNode;
}

export function BadgeCard({
  name,
  value,
  label = value,
  tone,
  children,
}: BadgeCardProps): ReactNode {
  return (
    <div className="review-card" data-look={tone} data-testid={`badge-${name}`} data-value={value}>
      <h3>{name}</h3>
      <strong>
        <ToneIcon tone={tone} size={17} /> {label}
      </strong>
      {children}
    </div>
  );
}

export function NoteCards({ report }: { report: Noted }): ReactNode {
  return noteCards(report).map(({ name, value, standing, shows }) => (
    <BadgeCard key={name} name={name} value={value} tone={standing}>
      <p>{shows}</p>
    </BadgeCard>
  ));
}

export function Verdict({ report }: { report: Report }): ReactNode {
  return (
    <>
      <Headline {...assess(report)} />
      <div className="review-badges">
        {badgeCards(report).map(({ name, value, standing: tone, shows, doesNotShow }) => (
          <BadgeCard key={name} name={name} value={value} tone={tone}>
            <p>{shows}</p>
            <p className="faint">
              <b>Does not show:</b> {doesNotShow}
            </p>
          </BadgeCard>
        ))}
        <NoteCards report={report} />
      </div>
    </>
  );
}
