import { History } from 'lucide-react';
import { type ReactNode, useCallback } from 'react';
import type { GivenKey } from '../../core/analysis/review/anchor-origin.ts';
import type { VaultReview as Review } from '../../core/analysis/review/details.ts';
import { formatCount } from '../../core/base/quantities.ts';
import type { VaultReport } from '../../core/verify/report.ts';
import { signerWords } from '../../core/verify/words/vault.ts';
import { api } from '../api/client.ts';
import { Button, Facts, formatDateTime, Section } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { ViewLayout } from '../window/ViewLayout.tsx';
import { VaultBreaks } from './Breaks.tsx';
import { ConfirmKey } from './ConfirmKey.tsx';
import { ConfirmOrigin } from './ConfirmOrigin.tsx';
import { ContainmentCard } from './ContainmentCard.tsx';
import { CoverageCard } from './CoverageCard.tsx';
import { lastingName } from './given-anchors.ts';
import { JournalTable } from './JournalTable.tsx';
import { KeyPanel, useGivenKey } from './KeyPanel.tsx';
import { Pending } from './Pending.tsx';
import { ReviewToolbar, type Subject } from './ReviewToolbar.tsx';
import { ReplayLink, replayOf } from './replay-link.ts';
import { ListSection, ScopeSections } from './ScopeSections.tsx';
import { ScoreCards } from './ScoreCard.tsx';
import { Unlisted } from './Unlisted.tsx';
import { useTask } from './use-task.ts';
import { Verdict } from './Verdict.tsx';
import { WithheldCard } from './Withheld.tsx';

const ADVICE = {
  journal:
    'Ask whoever ran it for the hash of its last entry, by another route than the journal came.',
  vault:
    'Ask the signer for their public key, by another route than the vault came. The key inside it proves nothing.',
};

function explain(report: VaultReport, isGiven: boolean): string {
  const { format, signer, badges } = report;
  if (report.head_unconfirmed) return 'The hash matches. It anchors nothing until you confirm it.';
  if (signer?.source === 'trusted' && !isGiven) return `Signed by ${signerWords(signer)}.`;
  if (signer?.source === 'unconfirmed') return 'It anchors nothing until the signer confirms it.';
  if (signer?.source === 'given') return 'Checked against a key that the signer confirmed to you.';
  if (!isGiven) return ADVICE[format];
  if (badges.anchor === 'unanchored') return `What you gave does not anchor it. ${ADVICE[format]}`;
  return `Checked against what you gave. That counts only if you did not take it from the ${format} itself.`;
}

interface FindingsProps {
  review: Review;
  folder: string;
  onConfirm(confirmed: GivenKey): void;
}

function Findings({ review, folder, onConfirm }: FindingsProps): ReactNode {
  const { report, rows, omittedRows, recordRows } = review;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll" tabIndex={0}>
      <div className="review review-vault">
        <Verdict report={report} />
        {report.signer?.source === 'unconfirmed' && (
          <ConfirmKey
            fingerprint={report.signer.fingerprint}
            onConfirm={() => onConfirm({ keyConfirmed: true })}
          />
        )}
        {report.head_unconfirmed && (
          <ConfirmOrigin
            anchor="hash"
            evidence="an entry of this journal"
            onConfirm={() => onConfirm({ digestsConfirmed: true })}
          />
        )}
        <VaultBreaks review={review} />
        <Unlisted report={report} />
        <ScoreCards review={review} />
        <ContainmentCard report={report} />
        {report.record && <CoverageCard report={report.record} />}
        <WithheldCard withheld={report.withheld} />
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
        title={
          report.badges.anchor === 'anchored' && report.ok
            ? 'Vouched for'
            : 'What it says of itself'
        }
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
            'Allowed by': manifest?.authorization,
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
  const { path: folder, root: opened } = subject;
  const [anchors, setAnchors] = useGivenKey(lastingName(subject));
  const task = useTask<Review>(
    useCallback(
      (signal) => api.review.vault({ folder, opened, format, ...anchors }, { signal }),
      [folder, opened, format, anchors],
    ),
  );
  const review = task.result;
  const replay = replayOf(subject);
  const disabled = !review?.report.record;
  useCommands([{ id: 'review.replay', title: 'Open in Replay', run: () => replay(), disabled }]);
  const toolbar = (
    <ReviewToolbar
      subject={subject}
      again={task.again}
      parts={review && [{ name: subject.label, verdict: review.report, rows: review.rows }]}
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
          <Findings
            review={review}
            folder={folder}
            onConfirm={(confirmed) => setAnchors({ ...anchors, ...confirmed })}
          />
        </ReplayLink>
      ) : (
        <Pending task={task} title="Verifying…" />
      )}
    </ViewLayout>
  );
}
