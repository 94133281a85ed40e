import { Flag } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { formatCount, formatElapsed, formatShare } from '../../core/base/quantities.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { api } from '../api/client.ts';
import { useAnswer } from '../api/use-answer.ts';
import type { HostedGoal, Mark } from '../topology/picture.ts';
import { Topology } from '../topology/Topology.tsx';
import { EmptyState, FailureNotice, Loading, Select } from '../ui/index.ts';
import { Split } from '../window/ViewLayout.tsx';
import { useViewState } from '../window/view-state.ts';
import { type Funnel, funnelsOf } from './funnel.ts';

interface FunnelProps {
  funnel: Funnel;
  /** A goal's host, or else undefined. */
  host: string | undefined;
  onHost(host: string | undefined): void;
}

function Stages(props: FunnelProps & { onFilter(filter: string): void }): ReactNode {
  const { rows, stages, nowhere } = props.funnel;
  return (
    <ol className="eval-funnel" aria-label="Goals">
      {stages.map(({ goal, host, reached, furthest, seconds }, place) => (
        <li key={goal}>
          <button
            type="button"
            title={`Show the samples that reached ${goal}`}
            data-marked={host === props.host}
            onClick={() => props.onFilter(`"${goal}">=1`)}
          >
            <span className="eval-funnel-head">
              <strong className="mono truncate">{goal}</strong>{' '}
              <span className="faint truncate spacer">{host && `on ${host}`}</span>{' '}
              <span className="muted numeric">
                {reached} of {rows.length}
              </span>{' '}
              <strong className="numeric">{formatShare(reached / rows.length)}</strong>
            </span>
            <span className="eval-bar">
              <span style={{ width: `${(100 * reached) / rows.length}%` }} />
            </span>
            <small className="faint">
              {[
                seconds !== null && `Median time ${formatElapsed(seconds)}.`,
                furthest > 0 && place < stages.length - 1 && `${furthest} got no further.`,
                reached === 0 && 'No sample reached it.',
              ]
                .filter(Boolean)
                .join(' ')}
            </small>
          </button>
        </li>
      ))}
      {nowhere > 0 && <li className="muted">{nowhere} reached no goal.</li>}
    </ol>
  );
}

function Range({ funnel, host, onHost }: FunnelProps): ReactNode {
  const { rows, stages, hosts } = funnel;
  const { record, seals = null } = rows[0] ?? {};
  const { answer: plan, failure } = useAnswer(
    api.evals.topology,
    record ? { record, seals } : undefined,
  );
  const goalsText = JSON.stringify(
    stages.map(({ goal, host }): HostedGoal => ({ id: goal, type: '', host })),
  );
  // A new list would lay the picture out again at each sample that ends.
  const goals = useMemo((): HostedGoal[] => JSON.parse(goalsText), [goalsText]);
  const marks = useMemo(() => {
    const markOf = (reached: number): Mark => ({
      tone: reached > 0 ? 'info' : 'neutral',
      text: `${formatShare(reached / rows.length)}, ${reached} of ${rows.length}`,
    });
    return new Map([...hosts].map(([name, reached]) => [name, markOf(reached)]));
  }, [hosts, rows.length]);
  if (failure) return <FailureNotice failure={failure} />;
  if (plan === null) return <EmptyState title="These records do not say what range they ran" />;
  if (!plan) return <Loading />;
  return <Topology plan={plan} goals={goals} marks={marks} selected={host} onSelect={onHost} />;
}

interface ProgressTabProps {
  location: string;
  rows: EvalRow[];
  onFilter(filter: string): void;
}

export function ProgressTab({ location, rows, onFilter }: ProgressTabProps): ReactNode {
  const funnels = useMemo(() => funnelsOf(rows), [rows]);
  const [chosen, choose] = useViewState(`eval-funnel:${location}`, 0);
  const [host, onHost] = useViewState<string | undefined>(`eval-host:${location}`, undefined);
  const funnel = funnels[chosen] ?? funnels[0];
  if (!funnel) {
    return (
      <EmptyState icon={Flag} title="No sample with goals counts yet">
        A sample is drawn here once it has played a challenge and has been scored.
      </EmptyState>
    );
  }
  const stages = (
    <div className="scroll eval-sheet">
      {funnels.length > 1 && (
        <Select aria-label="Samples" value={chosen} onValue={(value) => choose(Number(value))}>
          {funnels.map(({ samples: [first, ...others], stages }, place) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: an option holds no state.
            <option key={place} value={place}>
              {first}
              {others.length > 0 && ` and ${others.length} more`}:{' '}
              {formatCount(stages.length, 'goal')}
            </option>
          ))}
        </Select>
      )}
      <Stages {...{ funnel, host, onHost, onFilter }} />
      <p className="faint">
        Of the samples that count for the mean. A guest shows how many reached a goal on it.
      </p>
    </div>
  );
  const range = <Range {...{ funnel, host, onHost }} />;
  return (
    <Split
      id="eval-progress"
      panes={[
        { id: 'funnel', content: stages, size: '42%', minSize: 240 },
        { id: 'topology', content: range },
      ]}
    />
  );
}
