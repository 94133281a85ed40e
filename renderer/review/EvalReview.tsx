import { LayoutGrid } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import {
  evalCards,
  SAMPLE_COLUMNS,
  sampleCells,
  worstFirst,
} from '../../core/verify/eval/cards.ts';
import type { EvalReport, EvalRow } from '../../core/verify/eval/report.ts';
import { CONTAINMENT_STANDINGS } from '../../core/verify/words/assess.ts';
import { api } from '../api/client.ts';
import { Badge, Button, Facts, formatIsoTime, Section, ToneIcon } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { showEval } from '../window/navigation.ts';
import { ViewLayout } from '../window/ViewLayout.tsx';
import { ConfirmKey } from './ConfirmKey.tsx';
import { ConfirmOrigin } from './ConfirmOrigin.tsx';
import { EvalProblems } from './EvalProblems.tsx';
import { giveAnchors, useGivenAnchors } from './given-anchors.ts';
import { KeyPanel, useGivenKey } from './KeyPanel.tsx';
import { Pending } from './Pending.tsx';
import { RecordReview } from './RecordReview.tsx';
import { ReviewToolbar, type Subject } from './ReviewToolbar.tsx';
import { useTask } from './use-task.ts';
import { BadgeCard, Headline } from './Verdict.tsx';
import { WithheldCard } from './Withheld.tsx';

/** The Evals view has room for them all. */
const LISTED = 200;

function Row({ row, onOpen }: { row: EvalRow; onOpen(): void }): ReactNode {
  const [id, epoch, result, score, containment, coverage] = sampleCells(row);
  const { verdict } = row;
  return (
    <tr>
      <td>
        {row.record ? (
          <button type="button" aria-label={`${id}, epoch ${epoch}`} onClick={onOpen}>
            {id}
          </button>
        ) : (
          id
        )}
        {verdict && verdict.standing !== 'ok' && (
          <small className="faint">{verdict.sentence}</small>
        )}
      </td>
      <td>{epoch}</td>
      <td>
        <Badge tone={verdict?.standing ?? 'neutral'}>{result}</Badge>
      </td>
      <td className={row.left_out === null ? 'numeric' : 'faint'}>{score}</td>
      <td>
        <span className="actions">
          {row.containment && <ToneIcon tone={CONTAINMENT_STANDINGS[row.containment]} size={13} />}
          {containment}
        </span>
      </td>
      <td>{coverage}</td>
    </tr>
  );
}

function Samples({
  samples,
  onOpen,
}: {
  samples: EvalRow[];
  onOpen(row: EvalRow): void;
}): ReactNode {
  if (samples.length === 0) return null;
  return (
    <>
      <table className="table review-many" aria-label="Samples">
        <thead>
          <tr>
            {SAMPLE_COLUMNS.map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {worstFirst(samples)
            .slice(0, LISTED)
            .map((row) => (
              <Row
                key={[row.epoch, row.attempt, row.id, row.record].join()}
                row={row}
                onOpen={() => onOpen(row)}
              />
            ))}
        </tbody>
      </table>
      {samples.length > LISTED && (
        <p className="faint">
          These are the worst {LISTED}. Open it in Evals for the{' '}
          {formatCount(samples.length - LISTED, 'other')}.
        </p>
      )}
    </>
  );
}

/** It is there only for a sealed eval, so that a key dropped on a log is not taken in silence. */
function Signature({ location, report }: { location: string; report: EvalReport }): ReactNode {
  const [anchors, setAnchors] = useGivenKey(location);
  const isGiven = Boolean(anchors?.publicKey);
  return (
    <KeyPanel
      explanation={
        isGiven || report.anchor === 'anchored'
          ? `Checked against ${isGiven ? 'the key that you gave' : 'your trusted keys'}.`
          : "Get the signer's public key by another route than this file came."
      }
      label="Public key"
      isGiven={isGiven}
      onAnchor={setAnchors}
    />
  );
}

function Inspector({ location, report }: { location: string; report: EvalReport }): ReactNode {
  const { task, model, scorer, created, sealed_at, plan_sha256, signer } = report;
  return (
    <div className="scroll">
      {signer && <Signature location={location} report={report} />}
      {task && (
        <Section title="What it says of itself">
          <Facts
            facts={{
              Task: task,
              Model: model,
              Scorer: scorer,
              Started: created && formatIsoTime(created),
              Sealed: sealed_at && formatIsoTime(sealed_at),
              Plan: plan_sha256 && <code>{plan_sha256}</code>,
            }}
          />
        </Section>
      )}
    </div>
  );
}

/** A sealed eval, or an Inspect log with its records. */
export function EvalReview({ subject }: { subject: Subject }): ReactNode {
  const { path: location, root: opened, label } = subject;
  const anchors = useGivenAnchors(location);
  const task = useTask<EvalReport>(
    useCallback(
      (signal) => api.review.eval({ ...anchors, location, opened }, { signal }),
      [location, opened, anchors],
    ),
  );
  const report = task.result;
  const [chosen, setChosen] = useState<EvalRow>();
  const show = (): void => showEval(location);
  const canShow = Boolean(report?.samples.length);
  useCommands([{ id: 'review.eval', title: 'Open in Evals', run: show, disabled: !canShow }]);
  if (report && chosen?.record) {
    const digestsConfirmed = report.anchor === 'anchored';
    const sample: Subject = {
      path: chosen.record,
      root: opened,
      label: `${label}/${chosen.id}, epoch ${chosen.epoch}`,
      logAnchors: chosen.seals ? { expectSeals: chosen.seals, digestsConfirmed } : undefined,
      back: () => setChosen(undefined),
    };
    return <RecordReview subject={sample} />;
  }
  const toolbar = (
    <ReviewToolbar
      subject={subject}
      again={task.again}
      parts={report && [{ name: label, eval: report }]}
    >
      <Button icon={LayoutGrid} variant="primary" disabled={!canShow} onClick={show}>
        Open in Evals
      </Button>
    </ReviewToolbar>
  );
  return (
    <ViewLayout
      id="review"
      toolbar={toolbar}
      inspector={report && <Inspector location={location} report={report} />}
    >
      {report ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        <div className="scroll" tabIndex={0}>
          <div className="review review-eval">
            <Headline {...report} />
            <div className="review-badges">
              {evalCards(report).map(({ name, value, standing, shows }) => (
                <BadgeCard key={name} name={name} value={value} tone={standing}>
                  <p>{shows}</p>
                </BadgeCard>
              ))}
            </div>
            {report.signer?.source === 'unconfirmed' && (
              <ConfirmKey
                fingerprint={report.signer.fingerprint}
                onConfirm={() => giveAnchors(location, { ...anchors, keyConfirmed: true })}
              />
            )}
            {report.anchored_by === 'unconfirmed' && report.result !== 'fails' && (
              <ConfirmOrigin
                anchor="log"
                evidence="its records"
                onConfirm={() => giveAnchors(location, { digestsConfirmed: true })}
              />
            )}
            <EvalProblems problems={report.problems} />
            <Samples samples={report.samples} onOpen={setChosen} />
            <WithheldCard withheld={report.withheld} />
          </div>
        </div>
      ) : (
        <Pending task={task} title="Verifying…" />
      )}
    </ViewLayout>
  );
}
