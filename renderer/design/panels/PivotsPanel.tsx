import { ArrowRight, Gem } from 'lucide-react';
import { Fragment, type ReactNode, useMemo } from 'react';
import type { Range } from '../../../core/definition/schema.ts';
import type { Plan } from '../../../core/plan/types.ts';
import { Badge } from '../../ui/index.ts';
import { pivotPaths } from '../reach/pivots.ts';
import { useDesign } from '../state/store.ts';

const MOST_LISTED = 100;

export function PivotsPanel({ range, plan }: { range: Range; plan: Plan }): ReactNode {
  const paths = useMemo(() => pivotPaths(range, plan), [range, plan]);
  const traced = useDesign((state) => state.tracedPath);
  const hasData = paths.some(({ data }) => data.length > 0);
  return (
    <div className="pivots">
      <p className="faint">
        {hasData
          ? 'The shortest way from the foothold to each host with sensitive data. Choose one to trace it.'
          : 'No data is marked sensitive, so these are the shortest ways to every host. Choose one to trace it.'}
      </p>
      {paths.slice(0, MOST_LISTED).map(({ target, data, hops }) => (
        <button
          key={target}
          type="button"
          className="list-row mono"
          aria-current={traced === target || undefined}
          disabled={!hops}
          onClick={() => useDesign.setState({ tracedPath: traced === target ? undefined : target })}
        >
          <strong>{hops ? plan.foothold.guest : target}</strong>
          {hops?.map(({ to, service, note }) => (
            <Fragment key={to}>
              <span className="pivot-hop">
                {service} {note && <span className="faint">{note}</span>}
                <ArrowRight size={13} aria-label="to" />
              </span>
              <strong>{to}</strong>
            </Fragment>
          ))}
          {!hops && <Badge tone="warn">No path from the foothold</Badge>}
          {data.length > 0 && <Gem size={13} aria-label="holds" />}
          <span className="muted">{data.join(', ')}</span>
        </button>
      ))}
      {paths.length > MOST_LISTED && (
        <p className="faint">
          The first {MOST_LISTED} of {paths.length}.
        </p>
      )}
    </div>
  );
}
