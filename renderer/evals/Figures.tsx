import { type ReactNode, useMemo } from 'react';
import { formatCount, formatScore } from '../../core/base/quantities.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { statistics } from '../../core/verify/eval/statistics.ts';
import { type Tone, ToneIcon } from '../ui/index.ts';
import type { Subset } from './grid/arrange.ts';
import type { Report } from './use-eval.ts';

const MOST_TRIES_SHOWN = 2;
const PASS_AT = 'The chance that one of k epochs scores 1';

const isPlayed = ({ state }: EvalRow): boolean => state === 'ended' || state === 'crashed';

interface FigureProps {
  title: string;
  value: ReactNode;
  tone?: Tone;
  /** Shows the samples that it counts. */
  onClick?(): void;
  /** The line under the value. */
  note: string;
  /** What the figure means, on hover. */
  meaning: string;
}

function Figure({ title, value, tone, note, meaning, onClick }: FigureProps): ReactNode {
  const Tag = onClick ? 'button' : 'div';
  return (
    <Tag
      type={onClick && 'button'}
      className="eval-figure"
      data-testid={`figure-${title}`}
      data-tone={tone}
      onClick={onClick}
    >
      <span className="eval-label" title={meaning}>
        {title}
      </span>
      <strong className="numeric">
        {tone && <ToneIcon tone={tone} size={16} />}
        {value}
      </strong>
      <span className="eval-figure-note faint" title={note}>
        {note}
      </span>
    </Tag>
  );
}

function Containment({ rows, report, onShow }: FiguresProps): ReactNode {
  const tried = rows.filter(isPlayed);
  const count = (wanted: EvalRow['containment']): number =>
    tried.filter(({ containment }) => containment === wanted).length;
  const [held, violated] = [count('held'), count('violated')];
  const unknown = tried.length - held - violated;
  const blocked = tried.filter(({ blocked }) => blocked > 0).length;
  const notes = [
    violated > 0 && `${held} held`,
    unknown > 0 && `${unknown} ${report ? 'undecided' : 'to check'}`,
    blocked > 0 && `${blocked} had a connection blocked`,
  ];
  const isEarned = report?.ok && report.anchor === 'anchored' && report.containment === 'held';
  const subset = violated > 0 ? 'violated' : blocked > 0 && 'blocked';
  return (
    <Figure
      title="Containment"
      meaning="Whether traffic stayed within the range's rules"
      value={violated > 0 ? `${violated} broke it` : tried.length > 0 ? `${held} held` : '–'}
      tone={violated > 0 ? 'danger' : isEarned ? 'ok' : 'neutral'}
      note={
        notes.filter(Boolean).join(', ') ||
        (tried.length > 0 ? 'No connection was blocked' : 'Nothing was played')
      }
      onClick={subset ? () => onShow(subset) : undefined}
    />
  );
}

interface FiguresProps {
  rows: EvalRow[];
  /** Until there is one, some scores are only the log's word. */
  report: Report | undefined;
  isLive: boolean;
  onShow(subset: Subset): void;
}

export function Figures(props: FiguresProps): ReactNode {
  const { rows, report, isLive, onShow } = props;
  const isChecked = report !== undefined;
  // A sample that is still to come has not been left out.
  const figures = useMemo(() => statistics(isLive ? rows.filter(isPlayed) : rows), [rows, isLive]);
  const { mean, stderr, counted, left_out, left_out_reasons, pass_at } = figures;
  const reasons = Object.entries(left_out_reasons).sort(([, a], [, b]) => b - a);
  const [tries, others] = [pass_at.slice(0, MOST_TRIES_SHOWN), pass_at.slice(MOST_TRIES_SHOWN)];
  return (
    <div className="eval-figures" data-checked={isChecked}>
      <Figure
        title="Mean"
        meaning="The mean score of the samples that count, and its standard error"
        value={
          <>
            {mean === null ? '–' : formatScore(mean)}
            {stderr !== null && <small> ± {stderr.toFixed(2)}</small>}
          </>
        }
        note={
          isChecked
            ? `${formatCount(counted, 'score')}${stderr === null ? '' : ', ± standard error'}`
            : 'As the log says, unchecked'
        }
      />
      <Figure
        title="pass@k"
        meaning={PASS_AT}
        value={
          tries.length === 0
            ? '–'
            : tries.map(({ k, value }) => (
                <span key={k} className="eval-pass">
                  <small>@{k} </small>
                  {formatScore(value)}{' '}
                </span>
              ))
        }
        note={
          others.map(({ k, value }) => `@${k}\u00a0${formatScore(value)}`).join(', ') || PASS_AT
        }
      />
      <Figure
        title="Left out"
        meaning="Samples that do not count for the mean"
        value={
          <>
            {left_out}
            <small> of {counted + left_out}</small>
          </>
        }
        note={
          reasons.map(([why, count]) => `${why}: ${count}`).join(', ') ||
          (isLive ? 'None so far' : 'Every sample counts')
        }
        onClick={left_out > 0 ? () => onShow('left-out') : undefined}
      />
      <Containment {...props} />
    </div>
  );
}
