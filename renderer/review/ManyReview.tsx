import { ArrowDown, ArrowUp } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { BADGE_NAMES } from '../../core/evidence/report.ts';
import { badgeCards, sentenceOf, standingOf } from '../../core/review/verdict.ts';
import type { Outcome } from '../../core/review/verify-evidence.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { ViewLayout } from '../frame/ViewLayout.tsx';
import { Badge, Button, formatCount, ToneIcon, toastFailure } from '../ui/index.ts';
import { ReceiptTable, useFolderReceipts } from './FolderReceipts.tsx';
import { ReviewToolbar, type Subject } from './ReviewToolbar.tsx';

const COLUMNS = ['name', 'result', 'format', ...BADGE_NAMES] as const;
const WORST_FIRST = ['danger', 'warn', 'neutral', 'ok'];

type Column = (typeof COLUMNS)[number];

function sortKey({ name, verdict }: Outcome, column: Column): string {
  if (column === 'name') return name;
  if (!verdict) return '';
  if (column === 'format') return verdict.format;
  const card = badgeCards(verdict).find((one) => one.name === column);
  return `${WORST_FIRST.indexOf(card?.standing ?? standingOf(verdict))} ${card?.value ?? ''}`;
}

function Row({
  outcome: { name, verdict, failure },
  onOpen,
}: {
  outcome: Outcome;
  onOpen(): void;
}): ReactNode {
  return (
    <tr>
      <td>
        <button type="button" onClick={onOpen}>
          {name}
        </button>
        <small className="faint">{verdict ? sentenceOf(verdict) : failure?.message}</small>
      </td>
      <td>
        <Badge tone={verdict ? standingOf(verdict) : 'danger'}>
          {verdict ? (verdict.ok ? 'passes' : 'fails') : 'unread'}
        </Badge>
      </td>
      <td className="muted">{verdict?.format}</td>
      {verdict ? (
        badgeCards(verdict).map(({ name, value, standing }) => (
          <td key={name}>
            <span className="actions">
              <ToneIcon tone={standing} size={13} /> {value}
            </span>
          </td>
        ))
      ) : (
        <td colSpan={BADGE_NAMES.length} />
      )}
    </tr>
  );
}

interface ManyReviewProps {
  subject: Subject;
  total: number;
  /** Shows one of them. The table keeps its verdicts in the meantime. */
  renderOne(subject: Subject): ReactNode;
}

export function ManyReview({ subject, total, renderOne }: ManyReviewProps): ReactNode {
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [isRunning, setRunning] = useState(true);
  const [sort, setSort] = useState<{ column: Column; sign: number }>({ column: 'result', sign: 1 });
  const [chosen, setChosen] = useState<Subject>();
  const folder = subject.path;
  const receipts = useFolderReceipts(folder);
  useEffect(() => {
    if (!isRunning) return;
    return follow<Outcome>({
      open: (signal) => api.review.many({ folder }, { signal }),
      each: (outcome, first) => setOutcomes((before) => [...(first ? [] : before), outcome]),
      ended: () => setRunning(false),
      failed: (error) => {
        setRunning(false);
        toastFailure(error);
      },
    });
  }, [folder, isRunning]);
  if (chosen) return renderOne(chosen);
  const choose = ({ path, name, expectSeals }: Outcome): void =>
    setChosen({
      path,
      expectSeals,
      label: `${subject.label}/${name}`,
      back: () => setChosen(undefined),
    });

  const { column, sign } = sort;
  const sorted = outcomes
    .map((outcome) => ({ outcome, key: sortKey(outcome, column) }))
    .sort((a, b) => sign * a.key.localeCompare(b.key, 'en', { numeric: true }))
    .map(({ outcome }) => outcome);
  const failed = outcomes.filter(({ verdict }) => !verdict?.ok).length;
  const anchored = outcomes.filter(
    ({ verdict }) => verdict?.ok && verdict.badges.anchor === 'anchored',
  ).length;
  const isWhole = outcomes.length >= total;
  const tone =
    failed > 0
      ? 'danger'
      : isWhole && outcomes.every(({ verdict }) => verdict && standingOf(verdict) === 'ok')
        ? 'ok'
        : 'warn';
  const Arrow = sign > 0 ? ArrowUp : ArrowDown;
  const toolbar = (
    <ReviewToolbar subject={subject} again={() => {}} parts={isWhole ? sorted : undefined}>
      {isRunning && <Button onClick={() => setRunning(false)}>Cancel</Button>}
    </ReviewToolbar>
  );
  return (
    <ViewLayout id="review-many" toolbar={toolbar}>
      <div className="scroll">
        <div className="review">
          <div className="review-verdict" role="status">
            <ToneIcon size={26} tone={isRunning ? 'busy' : tone} />
            <h2 data-testid="verdict">
              {isWhole ? `Of these ${total}` : `Of the ${outcomes.length} checked out of ${total}`},{' '}
              {formatCount(failed, 'fails', 'fail')} and {formatCount(anchored, 'is', 'are')}{' '}
              anchored.
            </h2>
          </div>
          <table className="table review-many" aria-label="Verdicts">
            <thead>
              <tr>
                {COLUMNS.map((name) => (
                  <th
                    key={name}
                    aria-sort={name !== column ? undefined : sign > 0 ? 'ascending' : 'descending'}
                  >
                    <button
                      type="button"
                      onClick={() => setSort({ column: name, sign: name === column ? -sign : 1 })}
                    >
                      {name[0]?.toUpperCase() + name.slice(1)}
                      {name === column && <Arrow size={12} aria-hidden />}
                    </button>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {sorted.map((outcome) => (
                <Row key={outcome.path} outcome={outcome} onOpen={() => choose(outcome)} />
              ))}
            </tbody>
          </table>
          <ReceiptTable receipts={receipts} onOpen={choose} />
        </div>
      </div>
    </ViewLayout>
  );
}
