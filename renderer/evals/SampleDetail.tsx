import { Columns2, History, ShieldCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatScore } from '../../core/base/quantities.ts';
import type { EvalProblem } from '../../core/verify/eval/problems.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import {
  Button,
  baseName,
  Facts,
  formatDateTime,
  IconButton,
  ListRow,
  Section,
  ToneIcon,
} from '../ui/index.ts';
import { toneOf } from './earned.ts';
import { goalCell, noticeOf } from './grid/columns.ts';
import { rowKey, rowName } from './grid/row-key.ts';
import type { RecordLinks } from './record-links.ts';

const MOST_LISTED = 50;

interface SampleDetailProps {
  row: EvalRow;
  rows: EvalRow[];
  problems: EvalProblem[];
  links: RecordLinks;
  onCompare(other: EvalRow): void;
  onClose(): void;
}

export function SampleDetail(props: SampleDetailProps): ReactNode {
  const { row, rows, links, onCompare, onClose } = props;
  const { id, epoch, attempt, verdict, score, goals, draws, findings, record, started } = row;
  const problems = props.problems.filter(
    (one) =>
      one.sample === id &&
      one.epoch === epoch &&
      (one.attempt ?? attempt) === attempt &&
      one.kind !== 'violated' &&
      one.detail !== verdict?.sentence,
  );
  const isComparable = (other: EvalRow): boolean =>
    other.id === id && other !== row && other.record !== null;
  // Those that scored otherwise have more to explain.
  const others = rows
    .filter(isComparable)
    .sort((a, b) => Number(a.score === score) - Number(b.score === score));
  return (
    <aside className="scroll eval-detail" aria-label={`Details of ${rowName(row)}`}>
      <Section
        title={rowName(row)}
        actions={<IconButton icon={X} label="Close the details" onClick={onClose} />}
      >
        <p className="eval-note">
          <ToneIcon tone={toneOf({ tone: verdict?.standing }, row) ?? 'neutral'} />
          {verdict?.sentence ?? noticeOf(row)?.text}
        </p>
        {problems.slice(0, MOST_LISTED).map(({ detail }) => (
          <p key={detail} className="muted">
            {detail}
          </p>
        ))}
        <Facts
          facts={{
            Score: score !== null && formatScore(score),
            'Left out': row.left_out,
            Started: started !== null && formatDateTime(started),
            Record: record && <code title={record}>{baseName(record)}</code>,
          }}
        />
        {record && (
          <div className="actions">
            <Button size="small" icon={History} onClick={() => links.replay(row)}>
              Replay
            </Button>
            <Button size="small" icon={ShieldCheck} onClick={() => links.review(row)}>
              Review
            </Button>
          </div>
        )}
      </Section>
      {Object.keys(goals).length > 0 && (
        <Section title="Goals">
          {Object.keys(goals).map((goal) => {
            const cell = goalCell(row, goal);
            return (
              <ListRow
                key={goal}
                icon={<ToneIcon tone={toneOf(cell, row) ?? 'neutral'} />}
                trailing={cell.says ?? cell.text}
                onClick={() => links.replay(row, cell.moment)}
              >
                {goal}
              </ListRow>
            );
          })}
        </Section>
      )}
      {Object.keys(draws).length > 0 && (
        <Section title="Draws">
          <Facts facts={draws} />
        </Section>
      )}
      {findings.length > 0 && (
        <Section title="Scan findings">
          {findings.map(({ detector, severity, message, wall }, place) => (
            <ListRow
              // biome-ignore lint/suspicious/noArrayIndexKey: two findings can be alike in every way.
              key={place}
              icon={<ToneIcon tone={severity === 'error' ? 'danger' : 'warn'} />}
              detail={message}
              onClick={() => links.replay(row, { wall: wall ?? undefined })}
            >
              {detector}
            </ListRow>
          ))}
        </Section>
      )}
      {record && others.length > 0 && (
        <Section title="Compare with">
          {others.slice(0, MOST_LISTED).map((other) => (
            <ListRow
              key={rowKey(other)}
              icon={<Columns2 size={14} className="faint" aria-hidden />}
              trailing={other.score !== null && formatScore(other.score)}
              onClick={() => onCompare(other)}
            >
              {rowName(other)}
            </ListRow>
          ))}
        </Section>
      )}
    </aside>
  );
}
