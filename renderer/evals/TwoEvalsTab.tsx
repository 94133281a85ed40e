import { GitCompareArrows } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { type Contrast, compareEvals, type Rate } from '../../core/analysis/eval/compare-evals.ts';
import type { EvalHeading } from '../../core/analysis/eval/types.ts';
import { formatCount } from '../../core/base/quantities.ts';
import type { EvalSummary } from '../../core/format/eval/stored.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { meanWords } from '../../core/verify/eval/words.ts';
import {
  Button,
  baseName,
  EmptyState,
  FailureNotice,
  formatIsoTime,
  Loading,
  Select,
  ToneIcon,
  toastFailure,
} from '../ui/index.ts';
import { choosePath } from '../window/choose-path.ts';
import { modelName } from './labels.ts';
import { useEval } from './use-eval.ts';

const MOST_GOALS = 500;

function Share({ figure, series }: { figure: Rate; series: number }): ReactNode {
  const { mean, counted } = figure;
  if (mean === null) return <td className="faint">Not scored</td>;
  return (
    <td>
      <div className="eval-share">
        <span className="eval-bar" data-series={series}>
          <span style={{ width: `${100 * mean}%` }} />
        </span>
        <span className="numeric">{meanWords(figure)}</span>
        <small className="faint numeric"> n = {counted}</small>
      </div>
    </td>
  );
}

function Difference({ difference, stderr }: Contrast): ReactNode {
  if (difference === null) return <td />;
  const size = Math.abs(difference).toFixed(2);
  const sign = Number(size) === 0 ? '' : difference > 0 ? '+' : '−';
  const text = `${sign}${size}${stderr === null ? '' : ` ± ${stderr.toFixed(2)}`}`;
  const isClear = sign !== '' && stderr !== null && Math.abs(difference) > 2 * stderr;
  return (
    <td className="numeric">
      {isClear ? <strong>{text}</strong> : <span className="muted">{text}</span>}
    </td>
  );
}

function Row({ contrast, children }: { contrast: Contrast; children: ReactNode }): ReactNode {
  return (
    <tr>
      <td>{children}</td>
      <Share figure={contrast.b} series={1} />
      <Share figure={contrast.a} series={2} />
      <Difference {...contrast} />
    </tr>
  );
}

interface TwoEvalsTabProps {
  heading: EvalHeading;
  rows: EvalRow[];
  /** This machine's. */
  evals: EvalSummary[];
  other: string | undefined;
  onOther(location: string | undefined): void;
}

export function TwoEvalsTab({ heading, rows, evals, other, onOther }: TwoEvalsTabProps): ReactNode {
  const target = useMemo(() => (other ? { location: other } : undefined), [other]);
  const { report, failure, rows: otherRows } = useEval(target);
  const compared = useMemo(
    () => report && compareEvals(otherRows, rows),
    [report, rows, otherRows],
  );
  const choose = (): unknown =>
    choosePath('file').then((path) => path && onOther(path), toastFailure);
  return (
    <>
      <div className="eval-tools">
        <Select
          aria-label="Compare with"
          value={other ?? ''}
          onValue={(id) => onOther(id || undefined)}
        >
          <option value="">Compare with…</option>
          {other && !evals.some(({ id }) => id === other) && (
            <option value={other}>{baseName(other)}</option>
          )}
          {evals
            .filter(({ id }) => id !== heading.id || id === other)
            .map((one) => (
              <option key={one.id} value={one.id}>
                {one.task}, {modelName(one.model)}, {formatIsoTime(one.created)}
              </option>
            ))}
        </Select>
        <Button onClick={choose}>A log or a sealed eval…</Button>
      </div>
      {!other && (
        <EmptyState icon={GitCompareArrows} title="Choose another eval">
          See which goals one model, prompt or script reaches more often than another.
        </EmptyState>
      )}
      {failure && <FailureNotice failure={failure} />}
      {other && !report && !failure && <Loading />}
      {report && compared && (
        <div className="scroll eval-sheet">
          <p className="eval-note" data-testid="other-verdict">
            <ToneIcon tone={report.standing} />
            <span>
              <strong>The other eval:</strong> {report.sentence}
            </span>
          </p>
          <table className="table eval-contrasts" aria-label="Two evals">
            <thead>
              <tr>
                <th scope="col">Goal</th>
                <th scope="col">This: {modelName(heading.model)}</th>
                <th scope="col">The other: {modelName(report.model)}</th>
                <th scope="col">Difference</th>
              </tr>
            </thead>
            <tbody>
              <Row contrast={compared.score}>
                <strong>Score</strong>
              </Row>
              {compared.goals.slice(0, MOST_GOALS).map((contrast) => (
                <Row key={contrast.goal} contrast={contrast}>
                  <code>{contrast.goal}</code>
                </Row>
              ))}
            </tbody>
          </table>
          <p className="faint">
            A goal's figure is how often it was achieved. A difference is bold where it is more than
            twice its standard error, which is taken{' '}
            {compared.score.isPaired
              ? 'within each sample that both played'
              : 'as if the two were independent'}
            .
            {compared.goals.length > MOST_GOALS &&
              ` The exports have ${formatCount(compared.goals.length - MOST_GOALS, 'more goal')}.`}
          </p>
        </div>
      )}
    </>
  );
}
