import type { ReactNode } from 'react';
import type { Plan } from '../../../core/model/plan/types.ts';
import { ListRow, Section, ToneIcon } from '../../ui/index.ts';
import { select } from '../state/store.ts';
import { Proof } from './Proof.tsx';
import { reachTableOf } from './reach-table.ts';

const MOST_LISTED = 60;

/** The guests to list: each one in a small range, and else one for all that are treated alike. */
export function listedGroups(plan: Plan): string[][] {
  const { groups } = reachTableOf(plan);
  return plan.guests.length <= 16 ? groups.flat().map((name) => [name]) : groups;
}

export function groupLabel([first, ...rest]: readonly string[]): string {
  return rest.length > 0 ? `${first} +${rest.length} alike` : (first ?? '');
}

export function ReachList({ plan, from }: { plan: Plan; from: string }): ReactNode {
  const table = reachTableOf(plan);
  const rows = listedGroups(plan)
    .map((group) => group.filter((name) => name !== from))
    .flatMap((group) =>
      group[0] ? [{ group, to: group[0], access: table.between(from, group[0]) }] : [],
    )
    .sort((a, b) => Math.sign(b.access.allowed.length) - Math.sign(a.access.allowed.length));
  return (
    <Section title={`What ${from} can reach`}>
      {rows.slice(0, MOST_LISTED).map(({ group, to, access }) => {
        const rule = access.allowed.find((flow) => flow.rule)?.rule;
        return (
          <ListRow
            key={to}
            icon={<ToneIcon tone={access.allowed.length > 0 ? 'ok' : 'neutral'} />}
            detail={access.reason}
            title={`${access.summary}: ${access.reason}`}
            onClick={() =>
              rule ? select([rule.router], { rule: rule.index ?? undefined }) : select([to])
            }
          >
            <code>{groupLabel(group)}</code> <code className="muted">{access.summary}</code>
          </ListRow>
        );
      })}
      {rows.length > MOST_LISTED && (
        <p className="faint">The canvas shows the other {rows.length - MOST_LISTED}.</p>
      )}
      <Proof from={from} />
    </Section>
  );
}
