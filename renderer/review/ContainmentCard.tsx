import type { ReactNode } from 'react';
import type { Review } from '../../core/evidence/review.ts';
import { containmentSentence, FINDING_WORDS, flowText } from '../../core/receipt/words.ts';
import { ToneIcon } from '../ui/index.ts';
import { useReplayLink } from './replay-link.ts';

const TONES = { held: 'ok', violated: 'danger', inconclusive: 'warn' } as const;
const SHOWN = 10;

type Contained = Pick<Review, 'report' | 'containment'>;

const canTell = ({ report }: Contained): boolean => report.coverage.declared && report.ok;

/** The same verdict, for an exported report. */
export function containmentNotes(
  review: Contained | undefined,
): Record<string, string> | undefined {
  if (!review || !canTell(review)) return undefined;
  const { containment } = review;
  return { Containment: `${containment.verdict}: ${containmentSentence(containment)}` };
}

export function ContainmentCard({ review }: { review: Contained }): ReactNode {
  const replay = useReplayLink();
  if (!canTell(review)) return null;
  const { containment } = review;
  const { verdict, violations, doubts, violation_count, doubt_count } = containment;
  const more = violation_count + doubt_count - SHOWN;
  return (
    <section
      className="review-card"
      data-look={TONES[verdict]}
      data-testid="containment"
      data-value={verdict}
    >
      <h3>Containment</h3>
      <strong>
        <ToneIcon tone={TONES[verdict]} size={17} /> {verdict}
      </strong>
      <p>{containmentSentence(containment)}</p>
      {[...violations, ...doubts].slice(0, SHOWN).map((finding) => (
        <div key={JSON.stringify(finding.packets)} className="review-finding">
          <p className="review-flow">
            <code>{flowText(finding)}</code> {FINDING_WORDS[finding.kind]}.
          </p>
          {finding.packets.map(({ role, chunk, packet, time }) => (
            <button
              key={`${chunk} ${packet}`}
              type="button"
              className="review-link"
              title={`Packet ${packet} of ${chunk}. Open in Replay`}
              onClick={() => replay({ wall: time })}
            >
              {role} on {chunk.split('/')[3]}
            </button>
          ))}
        </div>
      ))}
      {more > 0 && <p className="faint">and {more} more</p>}
      <p className="faint">
        <b>Does not show:</b> what permitted flows carried, or that the recording machine was
        honest. To sign this verdict, run <code>range-studio receipt</code>.
      </p>
    </section>
  );
}
