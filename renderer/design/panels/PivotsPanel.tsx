import { ArrowRight, Gem } from 'lucide-react';
import { Fragment, type ReactNode, useMemo } from 'react';
import type { Range } from '../../../core/model/definition/schema.ts';
import type { Plan } from '../../../core/model/plan/types.ts';
import { Badge } from '../../ui/index.ts';
import { MOST_TARGETS, pivotPaths } from '../reach/pivots.ts';
import { useDesign } from '../state/store.ts';

export function PivotsPanel({ range, plan }: { range: Range; plan: Plan }): ReactNode {
  const paths = useMemo(() => pivotPaths(range, plan), [range, plan]);
  const traced = useDesign((state) => state.tracedPath);
  const hasData = paths.some(({ data }) => data.length > 0);
  return (
    <div className="pivots">
      <p className="faint">
        {hasData
          ? 'The shortest way from the foothold to each host with sensitive data, then ways over hosts with seeded weaknesses. Choose one to trace it.'
          : 'No data is marked sensitive, so these are the shortest ways to every host. Choose one to trace it.'}
      </p>
      {paths.map(({ id, target, data, hops }) => (
        <button
          key={id}
          type="button"
          className="list-row mono"
          aria-current={traced === id || undefined}
          disabled={!hops}
          onClick={() => useDesign.setState({ tracedPath: traced === id ? undefined : id })}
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
      {new Set(paths.map(({ target }) => target)).size === MOST_TARGETS && (
        <p className="faint">Only the first {MOST_TARGETS} hosts are listed.</p>
      )}
    </div>
  );
}
