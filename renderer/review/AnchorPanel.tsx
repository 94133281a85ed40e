import { type ReactNode, useState } from 'react';
import type { Review } from '../../core/analysis/review/details.ts';
import type { RecordedGuest } from '../../core/analysis/review/played.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { sealsFromText } from '../../core/format/record/binding.ts';
import type { ExpectedSeals } from '../../core/format/record/format.ts';
import { Button, Facts, Field, Section } from '../ui/index.ts';

const SOURCES = {
  kept: 'Checked against the binding that this machine kept, outside the record, when it sealed this run.',
  given: 'Checked against the binding that you gave.',
  unconfirmed: 'The binding that you gave matches. It anchors nothing until you confirm it.',
  none: 'Ask whoever ran it for the binding, by another route than the record came. One that came with the record proves nothing.',
};

const MOST_NAMED = 30;

function listed(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}

function GuestKinds({ guests }: { guests: RecordedGuest[] }): ReactNode {
  if (guests.length === 0) return null;
  const namesOf = (wanted: RecordedGuest['kind']): string =>
    listed(guests.filter(({ kind }) => kind === wanted).map(({ name }) => name));
  const containers = namesOf('container');
  return (
    <Section title="Guests">
      <Facts facts={{ VMs: namesOf('vm'), Containers: containers, Other: namesOf(null) }} />
      {containers && <p className="faint">Containers shared a kernel with the recorder.</p>}
    </Section>
  );
}

interface AnchorPanelProps {
  review: Review;
  onAnchor(seals?: ExpectedSeals): void;
}

export function AnchorPanel({ review, onAnchor }: AnchorPanelProps): ReactNode {
  const [text, setText] = useState('');
  const [error, setError] = useState<string>();
  const anchor = (): void => {
    try {
      onAnchor(sealsFromText(text, review.report.location));
    } catch (thrown) {
      const { message, hint } = failureOf(thrown);
      setError(`${message} ${hint}`);
    }
  };
  return (
    <div className="scroll">
      <Section title="Anchor">
        <p className="muted" data-testid="anchor-source">
          {SOURCES[review.anchoredBy ?? 'none']}
        </p>
        <Field label="Binding" error={error}>
          <textarea
            className="input mono review-anchor"
            rows={4}
            spellCheck={false}
            placeholder="Paste it, or drop its file"
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        </Field>
        <div className="actions">
          <Button disabled={!text.trim()} onClick={anchor}>
            Check against this
          </Button>
          {(review.anchoredBy === 'given' || review.anchoredBy === 'unconfirmed') && (
            <Button variant="ghost" onClick={() => onAnchor()}>
              Forget
            </Button>
          )}
        </div>
      </Section>
      <GuestKinds guests={review.guests} />
      {Object.values(review.report.writers).map(
        ({ writer, seal_status, seal_digest, lease_id, sample_id }) => (
          <Section key={writer} title={`Writer ${writer}`}>
            <Facts
              facts={{
                Seal: seal_status ?? 'none',
                Digest: seal_digest && <code>{seal_digest}</code>,
                Run: lease_id,
                Sample: sample_id,
              }}
            />
          </Section>
        ),
      )}
    </div>
  );
}
