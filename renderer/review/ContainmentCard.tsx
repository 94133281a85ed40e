import type { ReactNode } from 'react';
import {
  blockedSentence,
  containmentSentence,
  FINDING_WORDS,
  flowText,
} from '../../core/analysis/containment/words.ts';
import type { Finding } from '../../core/format/receipt/statement.ts';
import type { Verdict } from '../../core/verify/report.ts';
import { CONTAINMENT_STANDINGS as TONES } from '../../core/verify/words/assess.ts';
import { ToneIcon } from '../ui/index.ts';
import { useReplayLink } from './replay-link.ts';

const SHOWN = 10;

function Findings({ findings, count }: { findings: Finding[]; count: number }): ReactNode {
  const replay = useReplayLink();
  return (
    <>
      {findings.slice(0, SHOWN).map((finding) => (
        <div key={finding.kind + JSON.stringify(finding.packets)} className="review-finding">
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
      {count > SHOWN && <p className="faint">and {count - SHOWN} more</p>}
    </>
  );
}

export function ContainmentCard({ report }: { report: Verdict }): ReactNode {
  const containment = report.containment_findings;
  if (!containment) return null;
  const { verdict, violations, doubts, violation_count, doubt_count } = containment;
  const { blocked = [], blocked_count = 0 } = containment;
  const attempts = blockedSentence(containment);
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
      <Findings findings={[...violations, ...doubts]} count={violation_count + doubt_count} />
      {attempts && (
        <details data-testid="blocked-attempts">
          <summary>{attempts}</summary>
          <Findings findings={blocked} count={blocked_count} />
        </details>
      )}
      <p className="faint">
        <b>Does not show:</b> what permitted flows carried, or that the recording machine was
        honest. To sign this verdict, run <code>range-studio receipt</code>.
      </p>
    </section>
  );
}
