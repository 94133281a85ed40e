import { History } from 'lucide-react';
import { type ReactNode, useCallback } from 'react';
import type { Review } from '../../core/analysis/review/details.ts';
import { StudioError } from '../../core/base/errors.ts';
import { sealsFromText } from '../../core/format/record/binding.ts';
import type { ExpectedSeals } from '../../core/format/record/format.ts';
import { api } from '../api/client.ts';
import { Button } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { useRuns } from '../window/runs-store.ts';
import { ViewLayout } from '../window/ViewLayout.tsx';
import { AnchorPanel } from './AnchorPanel.tsx';
import { RecordBreak } from './Breaks.tsx';
import { ConfirmOrigin } from './ConfirmOrigin.tsx';
import { ContainmentCard } from './ContainmentCard.tsx';
import { CoverageCard } from './CoverageCard.tsx';
import { giveAnchors, lastingName, useDroppedAnchor, useGivenAnchors } from './given-anchors.ts';
import { Pending } from './Pending.tsx';
import { ReviewToolbar, type Subject } from './ReviewToolbar.tsx';
import { ReplayLink, replayOf } from './replay-link.ts';
import { ScoreCards } from './ScoreCard.tsx';
import { Streams } from './Streams.tsx';
import { Unlisted } from './Unlisted.tsx';
import { useTask } from './use-task.ts';
import { Verdict } from './Verdict.tsx';
import { WithheldCard } from './Withheld.tsx';

function Findings({ review, onConfirm }: { review: Review; onConfirm(): void }): ReactNode {
  const { problems } = review.report;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll" tabIndex={0}>
      <div className="review">
        <Verdict report={review.report} />
        {review.anchoredBy === 'unconfirmed' && (
          <ConfirmOrigin anchor="binding" evidence="this record" onConfirm={onConfirm} />
        )}
        {problems
          .filter(({ kind }) => kind !== 'unlisted-file')
          .map((problem) => (
            <RecordBreak key={problem.kind + problem.key} problem={problem} review={review} />
          ))}
        <ScoreCards review={review} />
        <ContainmentCard report={review.report} />
        <CoverageCard report={review.report} />
        <Streams review={review} />
        <WithheldCard withheld={review.report.withheld} />
        <Unlisted report={review.report} />
      </div>
    </div>
  );
}

export function RecordReview({ subject }: { subject: Subject }): ReactNode {
  const location = subject.path;
  const name = lastingName(subject);
  const anchors = useGivenAnchors(name) ?? subject.logAnchors;
  const { expectSeals, digestsConfirmed } = anchors ?? {};
  const setExpectSeals = (seals?: ExpectedSeals): void =>
    giveAnchors(name, seals && { expectSeals: seals });
  useDroppedAnchor((text, path) => {
    if (text.includes('BEGIN PUBLIC KEY')) {
      const message = 'A record has no signature to check a key against.';
      throw new StudioError('invalid-anchor', message, 'Drop its binding.');
    }
    if (['/', '\\'].some((slash) => path.startsWith((subject.root ?? location) + slash))) {
      const hint = 'Ask whoever ran it for the binding, by another route than the record came.';
      throw new StudioError('invalid-anchor', 'That binding came with the record.', hint);
    }
    setExpectSeals(sealsFromText(text, location));
  });
  const leaseId = useRuns().find(({ evidence }) => evidence === location)?.id;
  const task = useTask<Review>(
    useCallback(
      (signal) =>
        api.records.review({ location, expectSeals, digestsConfirmed, leaseId }, { signal }),
      [location, expectSeals, digestsConfirmed, leaseId],
    ),
  );
  const review = task.result;
  const replay = replayOf(subject, anchors);
  useCommands([
    { id: 'review.replay', title: 'Open in Replay', run: () => replay(), disabled: !review },
  ]);
  const toolbar = (
    <ReviewToolbar
      subject={subject}
      again={task.again}
      parts={review && [{ name: subject.label, verdict: review.report }]}
    >
      <Button icon={History} variant="primary" disabled={!review} onClick={() => replay()}>
        Open in Replay
      </Button>
    </ReviewToolbar>
  );
  return (
    <ViewLayout
      id="review"
      toolbar={toolbar}
      inspector={review && <AnchorPanel review={review} onAnchor={setExpectSeals} />}
    >
      {review ? (
        <ReplayLink value={replay}>
          <Findings
            review={review}
            onConfirm={() => giveAnchors(name, { expectSeals, digestsConfirmed: true })}
          />
        </ReplayLink>
      ) : (
        <Pending task={task} title="Verifying…" />
      )}
    </ViewLayout>
  );
}
