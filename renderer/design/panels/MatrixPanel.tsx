import { type ReactNode, useState } from 'react';
import type { Plan } from '../../../core/model/plan/types.ts';
import { SearchField } from '../../ui/index.ts';
import { Proof } from '../reach/Proof.tsx';
import { groupLabel, listedGroups } from '../reach/ReachList.tsx';
import { reachTableOf } from '../reach/reach-table.ts';
import { select, useDesign } from '../state/store.ts';

const MOST_SHOWN = 30;

function Cell({ plan, from, targets }: { plan: Plan; from: string; targets: string[] }): ReactNode {
  const to = targets.find((name) => name !== from);
  if (!to) return <td data-access="self" />;
  const { summary, reason, allowed } = reachTableOf(plan).between(from, to);
  return (
    <td data-access={summary} title={`${from} → ${to}: ${summary} (${reason})`}>
      {summary}
      {allowed.some(({ rule }) => rule) && <small>{reason}</small>}
    </td>
  );
}

export function MatrixPanel({ plan }: { plan: Plan }): ReactNode {
  const [filter, setFilter] = useState('');
  const all = listedGroups(plan);
  const words = filter.split(/[\s,]+/).filter(Boolean);
  const matching = all
    .map((group) =>
      group.filter((name) => words.length === 0 || words.some((word) => name.includes(word))),
    )
    .filter((group) => group.length > 0);
  const groups = matching.slice(0, MOST_SHOWN);
  const showFrom = (name: string): void => {
    select([name]);
    useDesign.setState({ showsReach: true });
  };
  return (
    <>
      <div className="panel-bar">
        <Proof />
        <span className="spacer" />
        {matching.length > groups.length && (
          <span className="faint">
            The first {MOST_SHOWN} of {matching.length}
          </span>
        )}
        <SearchField label="Only these guests" value={filter} onValue={setFilter} />
      </div>
      <table className="table matrix mono" aria-label="Reachability">
        <thead>
          <tr>
            <th scope="col">from ↓ to →</th>
            {groups.map((group) => (
              <th key={group[0]} scope="col">
                {groupLabel(group)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.map(([from = '', ...alike]) => (
            <tr key={from}>
              <th scope="row">
                <button type="button" onClick={() => showFrom(from)}>
                  {groupLabel([from, ...alike])}
                </button>
              </th>
              {groups.map((targets) => (
                <Cell key={targets[0]} plan={plan} from={from} targets={targets} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </>
  );
}
