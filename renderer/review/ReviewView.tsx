import { History, RefreshCw, ShieldCheck } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import type { ExpectedSeals } from '../../core/evidence/report.ts';
import type { Review } from '../../core/evidence/review.ts';
import { api } from '../api/client.ts';
import { useCommands } from '../frame/commands.ts';
import { showReplay, showReview, useNavigation } from '../frame/navigation.ts';
import { ViewLayout } from '../frame/ViewLayout.tsx';
import { useRuns } from '../run/runs-store.ts';
import { Button, baseName, formatCount, Toolbar } from '../ui/index.ts';
import { AnchorPanel } from './AnchorPanel.tsx';
import { BreakCard } from './BreakCard.tsx';
import { ChooseRecord } from './ChooseRecord.tsx';
import { ContainmentCard } from './ContainmentCard.tsx';
import { CoverageCard } from './CoverageCard.tsx';
import { Pending } from './Pending.tsx';
import { Streams } from './Streams.tsx';
import { useJob } from './use-job.ts';
import { Verdict } from './Verdict.tsx';
import './review.css';

const LISTED_FILES = 20;

function Findings({ review }: { review: Review }): ReactNode {
  const { problems } = review.report;
  const unlisted = problems.filter(({ kind }) => kind === 'unlisted-file');
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll" tabIndex={0}>
      <div className="review">
        <Verdict report={review.report} />
        {problems
          .filter(({ kind }) => kind !== 'unlisted-file')
          .map((problem) => (
            <BreakCard key={problem.kind + problem.key} problem={problem} review={review} />
          ))}
        <ContainmentCard review={review} />
        <CoverageCard report={review.report} />
        <Streams review={review} />
        {unlisted.length > 0 && (
          <section className="review-card" data-look="warn">
            <h3>{formatCount(unlisted.length, 'unlisted file')}</h3>
            <p>No hash covers these, so they are not evidence.</p>
            {unlisted.slice(0, LISTED_FILES).map(({ key }) => (
              <code key={key}>{key}</code>
            ))}
            {unlisted.length > LISTED_FILES && <p className="faint">and more</p>}
          </section>
        )}
      </div>
    </div>
  );
}

function RecordReview({ target }: { target: { location: string } }): ReactNode {
  const [expectSeals, setExpectSeals] = useState<ExpectedSeals>();
  const leaseId = useRuns().find(({ evidence }) => evidence === target.location)?.id;
  const job = useJob<Review>(
    useCallback(
      (signal) => api.records.review({ ...target, expectSeals, leaseId }, { signal }),
      [target, expectSeals, leaseId],
    ),
  );
  const review = job.result;
  const replay = (): void => showReplay(target.location);
  useCommands([
    { id: 'review.again', title: 'Verify again', run: job.again },
    { id: 'review.replay', title: 'Open in Replay', run: replay, disabled: !review },
  ]);
  const toolbar = (
    <Toolbar title={baseName(target.location)}>
      <code className="faint truncate spacer">{target.location}</code>
      <Button icon={RefreshCw} onClick={job.again}>
        Verify again
      </Button>
      <Button icon={History} variant="primary" disabled={!review} onClick={replay}>
        Open in Replay
      </Button>
    </Toolbar>
  );
  return (
    <ViewLayout
      id="review"
      toolbar={toolbar}
      inspector={review && <AnchorPanel review={review} onAnchor={setExpectSeals} />}
    >
      {review ? <Findings review={review} /> : <Pending job={job} title="Verifying…" />}
    </ViewLayout>
  );
}

export default function ReviewView(): ReactNode {
  const target = useNavigation(({ review }) => review);
  if (target) return <RecordReview key={target.location} target={target} />;
  return <ChooseRecord icon={ShieldCheck} title="Verify a record" show={showReview} />;
}
