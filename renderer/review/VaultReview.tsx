import { History } from 'lucide-react';
import { type ReactNode, useCallback } from 'react';
import type { Review as RecordReview } from '../../core/evidence/review.ts';
import type { VaultReview as Review, VaultReport } from '../../core/vault/report.ts';
import { signerWords } from '../../core/vault/words.ts';
import { api } from '../api/client.ts';
import { useCommands } from '../frame/commands.ts';
import { ViewLayout } from '../frame/ViewLayout.tsx';
import { Button, Facts, formatCount, formatDateTime, Section } from '../ui/index.ts';
import { ContainmentCard, containmentNotes } from './ContainmentCard.tsx';
import { CoverageCard } from './CoverageCard.tsx';
import { JournalTable } from './JournalTable.tsx';
import { KeyPanel, useGivenAnchors } from './KeyPanel.tsx';
import { Pending } from './Pending.tsx';
import { ReviewToolbar, type Subject } from './ReviewToolbar.tsx';
import { ReplayLink, replayOf } from './replay-link.ts';
import { ListSection, ScopeSections } from './ScopeSections.tsx';
import { ScoreCards } from './ScoreCard.tsx';
import { Unlisted } from './Unlisted.tsx';
import { useJob } from './use-job.ts';
import { VaultBreaks } from './VaultBreaks.tsx';
import { Verdict } from './Verdict.tsx';

const ADVICE = {
  journal:
    'Ask whoever ran it for the hash of its last entry, by another route than the journal came.',
  vault:
    'Ask the signer for their public key, by another route than the vault came. The key inside it proves nothing.',
};

function explain({ format, signer, badges }: VaultReport, isGiven: boolean): string {
  if (signer?.source === 'trusted' && !isGiven) return `Signed by ${signerWords(signer)}.`;
  return isGiven && badges.anchor !== 'unanchored'
    ? `Checked against what you gave. That counts only if you did not take it from the ${format} itself.`
    : ADVICE[format];
}

/** What the record says of its run stands or falls with the vault around it. */
function heldRun({
  report,
  run,
}: Review): Pick<RecordReview, 'report' | 'challenges' | 'containment'> | undefined {
  return run && report.record && { ...run, report: { ...report.record, ok: report.ok } };
}

function Findings({ review, folder }: { review: Review; folder: string }): ReactNode {
  const { report, rows, omittedRows, recordRows } = review;
  const held = heldRun(review);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll" tabIndex={0}>
      <div className="review review-vault">
        <Verdict report={report} />
        <VaultBreaks review={review} />
        <Unlisted report={report} />
        {held && <ScoreCards review={held} />}
        {held && <ContainmentCard review={held} />}
        {report.record && <CoverageCard report={report.record} />}
        {rows.length > 0 && (
          <section className="review-card">
            <h3>Journal{!report.ok && ', as it claims'}</h3>
            <JournalTable
              folder={folder}
              rows={rows}
              broken={new Set(report.problems.map(({ entry }) => entry))}
            />
            {recordRows > 0 && (
              <p className="faint">
                Not listed: {formatCount(recordRows, 'entry', 'entries')} for the record's own
                files.
              </p>
            )}
            {omittedRows > 0 && (
              <p className="faint">
                {formatCount(omittedRows, 'entry was', 'entries were')} verified and left out of
                this table.
              </p>
            )}
          </section>
        )}
      </div>
    </div>
  );
}

function Claims({ review: { report, scope } }: { review: Review }): ReactNode {
  const { manifest, signer, ranges = [] } = report;
  const sealed = Date.parse(report.sealed_at ?? '') / 1000;
  const head = report.chain_head ?? report.head;
  return (
    <>
      <Section
        title={report.badges.anchor === 'anchored' && report.ok ? 'Vouched for' : 'It claims'}
      >
        <Facts
          facts={{
            'Signed by': signer && (
              <span data-testid="signer" title={signer.fingerprint}>
                {signerWords(signer)}
              </span>
            ),
            Sealed: sealed ? formatDateTime(sealed) : undefined,
            Id: report.engagement,
            Label: manifest?.label,
            Operator: manifest?.operator,
            Authority: manifest?.authorization,
            Holds: `${formatCount(report.entries, 'entry', 'entries')}, ${formatCount(report.items, 'item')}`,
            Head: head && <code title={head}>{head.slice(0, 16)}…</code>,
          }}
        />
      </Section>
      <ScopeSections scope={scope} />
      <ListSection
        title="Images"
        lines={ranges.map(
          ({ image, provenance_sha256 }) => image + (provenance_sha256 ? '' : ' (no provenance)'),
        )}
      />
    </>
  );
}

export function VaultReview({
  subject,
  format,
}: {
  subject: Subject;
  format: VaultReport['format'];
}): ReactNode {
  const folder = subject.path;
  const [anchors, setAnchors] = useGivenAnchors();
  const job = useJob<Review>(
    useCallback(
      (signal) => api.review.vault({ folder, format, ...anchors }, { signal }),
      [folder, format, anchors],
    ),
  );
  const review = job.result;
  const replay = replayOf(subject, anchors);
  const disabled = !review?.report.record;
  useCommands([{ id: 'review.replay', title: 'Open in Replay', run: () => replay(), disabled }]);
  const notes = containmentNotes(review && heldRun(review));
  const toolbar = (
    <ReviewToolbar
      subject={subject}
      again={job.again}
      parts={review && [{ name: subject.label, verdict: review.report, rows: review.rows, notes }]}
    >
      {review?.report.record && (
        <Button icon={History} variant="primary" onClick={() => replay()}>
          Open in Replay
        </Button>
      )}
    </ReviewToolbar>
  );
  // It stays after a failure too, so that a key that cannot be read can be forgotten.
  const inspector = (review || anchors) && (
    <div className="scroll">
      <KeyPanel
        explanation={review ? explain(review.report, Boolean(anchors)) : ADVICE[format]}
        label={format === 'vault' ? 'Public key' : "An entry's hash"}
        isGiven={Boolean(anchors)}
        onAnchor={setAnchors}
      />
      {review && <Claims review={review} />}
    </div>
  );
  return (
    <ViewLayout id="review" toolbar={toolbar} inspector={inspector}>
      {review ? (
        <ReplayLink value={replay}>
          <Findings review={review} folder={folder} />
        </ReplayLink>
      ) : (
        <Pending job={job} title="Verifying…" />
      )}
    </ViewLayout>
  );
}
