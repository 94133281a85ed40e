import { Dices, Flag, History } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type {
  ComparedLine,
  ComparedStep,
  SampleComparison,
} from '../../core/analysis/eval/types.ts';
import { formatCount, formatElapsed } from '../../core/base/quantities.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { api } from '../api/client.ts';
import { useAnswer } from '../api/use-answer.ts';
import { Badge, Button, FailureNotice, Loading, ToneIcon } from '../ui/index.ts';
import type { Arrange } from './arrangement.ts';
import { toneOf } from './earned.ts';
import { goalCell, own } from './grid/columns.ts';
import { rowKey, rowName } from './grid/row-key.ts';
import { scoreText } from './labels.ts';
import type { RecordLinks } from './record-links.ts';
import { Suggestions } from './Suggestions.tsx';

type Pair = [EvalRow, EvalRow];

function Lines({ lines, className }: { lines: ComparedLine[]; className?: string }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <pre className={className}>
      {lines.map(({ text, differs }, place) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line is known by its place.
        <Fragment key={place}>
          {place > 0 && '\n'}
          {differs ? <mark>{text}</mark> : text}
        </Fragment>
      ))}
    </pre>
  );
}

function Step(props: { step: ComparedStep | null; row: EvalRow; links: RecordLinks }): ReactNode {
  const { step, row, links } = props;
  if (!step) return <td className="faint">No such step</td>;
  const { kind, label, wall, text, output } = step;
  const time = wall !== null && row.started !== null ? formatElapsed(wall - row.started) : 'Replay';
  return (
    <td>
      <div className="eval-step-head">
        <span className="faint truncate spacer">
          {kind === 'message' ? `${label} message` : `${kind}, ${label}`}
        </span>
        {row.record && (
          <button
            type="button"
            className="link numeric"
            aria-label={`Replay ${rowName(row)} at this ${kind}`}
            onClick={() => links.replay(row, { wall: wall ?? undefined })}
          >
            <History size={12} aria-hidden /> {time}
          </button>
        )}
      </div>
      <Lines lines={text} />
      <Lines lines={output} className="muted" />
    </td>
  );
}

function Heading({ children }: { children: ReactNode }): ReactNode {
  return (
    <tr>
      <th scope="colgroup" colSpan={2}>
        <span className="actions">{children}</span>
      </th>
    </tr>
  );
}

function Outcomes({ pair, draws }: { pair: Pair; draws: SampleComparison['draws'] }): ReactNode {
  const [a, b] = pair;
  const goals = Object.keys({ ...a.goals, ...b.goals }).filter(
    (id) => own(a.goals, id)?.credit !== own(b.goals, id)?.credit,
  );
  return (
    <tbody data-testid="eval-outcomes">
      <Heading>
        {draws.length > 0 ? 'Draws that differ' : 'They have the same draws'}
        {goals.length > 0 ? ', and goals that differ' : ', and the same goals'}
      </Heading>
      {draws.map(({ name, a, b }) => (
        <tr key={name}>
          {(['a', 'b'] as const).map((side) => (
            <td key={side}>
              <span className="actions">
                <Dices size={13} className="faint" aria-label="draw" /> {name}{' '}
                <code>
                  <mark>{{ a, b }[side] ?? 'not drawn'}</mark>
                </code>
              </span>
            </td>
          ))}
        </tr>
      ))}
      {goals.map((id) => (
        <tr key={id}>
          {pair.map((row) => {
            const cell = goalCell(row, id);
            return (
              <td key={rowKey(row)}>
                <span className="actions">
                  <Flag size={13} className="faint" aria-label="goal" /> {id}{' '}
                  <Badge tone={toneOf(cell, row)}>{cell.says ?? cell.text}</Badge>
                </span>
              </td>
            );
          })}
        </tr>
      ))}
    </tbody>
  );
}

function Steps(props: { pair: Pair; comparison: SampleComparison; links: RecordLinks }): ReactNode {
  const { pair, comparison, links } = props;
  const { same, pairs, omitted } = comparison;
  const shared = formatCount(same, 'step');
  // A digit or two turn up in any script or address by chance.
  const isTelling = (name: string): boolean =>
    comparison.draws.some((draw) => draw.name === name && String(draw.a ?? draw.b).length > 2);
  if (pairs.length === 0) {
    return (
      <tbody>
        <Heading>They did and saw the same, in {shared}</Heading>
      </tbody>
    );
  }
  return (
    <tbody data-testid="eval-steps">
      {pairs.map(({ a, b, differs, draws }, place) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a step is known by its place.
        <Fragment key={place}>
          {place === 0 && (
            <Heading>
              {same > 0
                ? `The first difference, after ${shared} in common`
                : 'Their first step differs'}
              {draws.filter(isTelling).map((name) => (
                <Badge key={name} tone="info">
                  mentions the drawn {name}
                </Badge>
              ))}
            </Heading>
          )}
          {place === 1 && <Heading>What followed</Heading>}
          <tr data-differs={differs} data-alone={!a || !b}>
            <Step step={a} row={pair[0]} links={links} />
            <Step step={b} row={pair[1]} links={links} />
          </tr>
        </Fragment>
      ))}
      {omitted > 0 && <Heading>{formatCount(omitted, 'more step')} can be seen in Replay</Heading>}
    </tbody>
  );
}

interface TwoSamplesTabProps {
  rows: EvalRow[];
  picked: string[];
  logFile: string | null;
  arrange: Arrange;
  links: RecordLinks;
}

function SideBySide(
  props: Omit<TwoSamplesTabProps, 'rows' | 'picked'> & { pair: Pair },
): ReactNode {
  const { pair, logFile, arrange, links } = props;
  const asked = ({ id, epoch, record, seals }: EvalRow) => ({ id, epoch, record, seals, logFile });
  const { answer, failure } = useAnswer(api.evals.compare, {
    a: asked(pair[0]),
    b: asked(pair[1]),
  });
  return (
    <>
      <div className="eval-tools">
        <span className="muted spacer">
          Times and each run's own secrets do not count as differences.
        </span>
        <Button onClick={() => arrange({ picked: [] })}>Choose others</Button>
      </div>
      {failure && <FailureNotice failure={failure} />}
      {!answer && !failure && <Loading />}
      {answer && (
        <div className="scroll">
          <table className="table eval-sides" aria-label="Two samples">
            <thead>
              <tr>
                {pair.map((row) => (
                  <th key={rowKey(row)} scope="col">
                    <span className="actions">
                      <ToneIcon tone={toneOf({ tone: row.verdict?.standing }, row) ?? 'neutral'} />
                      <span className="truncate spacer">{rowName(row)}</span>{' '}
                      <span className="numeric">{scoreText(row)}</span>
                    </span>
                  </th>
                ))}
              </tr>
            </thead>
            <Outcomes pair={pair} draws={answer.draws} />
            <Steps pair={pair} comparison={answer} links={links} />
          </table>
        </div>
      )}
    </>
  );
}

export function TwoSamplesTab({ rows, picked, ...rest }: TwoSamplesTabProps): ReactNode {
  const [a, b] = picked.map((key) => rows.find((row) => rowKey(row) === key));
  if (a && b) return <SideBySide {...rest} pair={[a, b]} />;
  return <Suggestions rows={rows} arrange={rest.arrange} />;
}
