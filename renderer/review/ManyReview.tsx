import { ArrowDown, ArrowUp } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { outcomeLines } from '../../core/analysis/review/outcome-words.ts';
import type { Outcome } from '../../core/analysis/review/verify-batch.ts';
import { evalCards } from '../../core/verify/eval/cards.ts';
import {
  assessBatch,
  assessMember,
  BADGE_NAMES,
  badgeCards,
  rankOf,
  type Standing,
} from '../../core/verify/words/assess.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { Badge, Button, ToneIcon, toastFailure } from '../ui/index.ts';
import { ViewLayout } from '../window/ViewLayout.tsx';
import { ReviewToolbar, type Subject } from './ReviewToolbar.tsx';
import { Headline } from './Verdict.tsx';

const FINDINGS = [...BADGE_NAMES, 'containment', 'score'] as const;
const COLUMNS = ['name', 'result', ...FINDINGS] as const;
const WORST_FIRST: Standing[] = ['danger', 'warn', 'neutral', 'ok'];

type Column = (typeof COLUMNS)[number];

function cellOf(
  { verdict, eval: whole }: Outcome,
  column: Column,
): { value: string; standing: Standing } | undefined {
  const cells = verdict
    ? [...badgeCards(verdict), ...outcomeLines(verdict)]
    : whole
      ? evalCards(whole)
      : [];
  return cells.find(({ name }) => name === column);
}

function sortKey(outcome: Outcome, column: Column): string {
  if (column === 'name') return outcome.name;
  if (column === 'result') return String(rankOf(assessMember(outcome)));
  const cell = cellOf(outcome, column);
  return cell ? `${WORST_FIRST.indexOf(cell.standing)} ${cell.value}` : '';
}

function Row({ outcome, onOpen }: { outcome: Outcome; onOpen(): void }): ReactNode {
  const { result, standing, sentence } = assessMember(outcome);
  return (
    <tr>
      <td>
        <button type="button" onClick={onOpen}>
          {outcome.name}
        </button>
        <small className="faint">{sentence}</small>
      </td>
      <td>
        <Badge tone={standing}>{result}</Badge>
      </td>
      {FINDINGS.map((column) => {
        const cell = cellOf(outcome, column);
        return (
          <td key={column}>
            {cell && (
              <span className="actions">
                {column !== 'score' && <ToneIcon tone={cell.standing} size={13} />} {cell.value}
              </span>
            )}
          </td>
        );
      })}
    </tr>
  );
}

interface ManyReviewProps {
  subject: Subject;
  /** Shows one of them. The table keeps its verdicts in the meantime. */
  renderOne(subject: Subject): ReactNode;
}

export function ManyReview({ subject, renderOne }: ManyReviewProps): ReactNode {
  const [outcomes, setOutcomes] = useState<Outcome[]>([]);
  const [status, setStatus] = useState<'running' | 'stopped' | 'whole'>('running');
  const isRunning = status === 'running';
  const isWhole = status === 'whole';
  const [sort, setSort] = useState<{ column: Column; sign: number }>({ column: 'result', sign: 1 });
  const [chosen, setChosen] = useState<Subject>();
  const folder = subject.path;
  useEffect(() => {
    if (!isRunning) return;
    return follow<Outcome>({
      open: (signal) => api.review.many({ folder }, { signal }),
      each: (outcome, first) => setOutcomes((before) => [...(first ? [] : before), outcome]),
      ended: () => setStatus('whole'),
      failed: (error) => {
        setStatus('stopped');
        toastFailure(error);
      },
    });
  }, [folder, isRunning]);
  if (chosen) return renderOne(chosen);
  // What was unpacked to verify it is gone by now, so its archive is opened instead.
  const choose = ({ archive, ...own }: Outcome): void => {
    const { path, name } = archive ?? own;
    setChosen({
      path,
      root: folder,
      record: archive ? undefined : own.record,
      label: `${subject.label}/${name}`,
      back: () => setChosen(undefined),
    });
  };

  const { column, sign } = sort;
  const sorted = outcomes
    .map((outcome) => ({ outcome, key: sortKey(outcome, column) }))
    .sort((a, b) => sign * a.key.localeCompare(b.key, 'en', { numeric: true }))
    .map(({ outcome }) => outcome);
  const Arrow = sign > 0 ? ArrowUp : ArrowDown;
  const toolbar = (
    <ReviewToolbar subject={subject} again={() => {}} parts={isWhole ? sorted : undefined}>
      {isRunning && <Button onClick={() => setStatus('stopped')}>Cancel</Button>}
    </ReviewToolbar>
  );
  return (
    <ViewLayout id="review-many" toolbar={toolbar}>
      <div className="scroll">
        <div className="review">
          <Headline {...assessBatch(outcomes, isWhole)} isBusy={isRunning} />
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
                <Row
                  key={outcome.name + outcome.path}
                  outcome={outcome}
                  onOpen={() => choose(outcome)}
                />
              ))}
            </tbody>
          </table>
        </div>
      </div>
    </ViewLayout>
  );
}
