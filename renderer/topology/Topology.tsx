import { ReactFlowProvider } from '@xyflow/react';
import { type ReactNode, useMemo } from 'react';
import type { GuestState } from '../../core/format/run/events.ts';
import type { Plan } from '../../core/model/plan/types.ts';
import { policyFlows, routeArrows } from './arrows.ts';
import { Diagram } from './Diagram.tsx';
import { layOut } from './layout.ts';
import { type HostedGoal, type Mark, pictureOfPlan } from './picture.ts';

export interface TopologyProps {
  plan: Plan;
  guestStates?: Readonly<Record<string, GuestState>>;
  /** Said on a guest's card, in place of its state. */
  marks?: ReadonlyMap<string, Mark>;
  /** Packets a second, by segment. */
  traffic?: Readonly<Record<string, number>>;
  /** Drawn on their hosts. */
  goals?: readonly HostedGoal[];
  /** The name of a guest or a segment. */
  selected?: string;
  onSelect(name: string | undefined): void;
}

const STATE_TONES: Record<GuestState, Mark['tone']> = {
  created: 'neutral',
  booting: 'busy',
  ready: 'ok',
  exited: 'danger',
  removed: 'neutral',
};

/** A read-only picture of a planned range. It fills its parent. */
export function Topology(props: TopologyProps): ReactNode {
  const { plan, guestStates, traffic, goals, selected, onSelect } = props;
  const layout = useMemo(() => layOut(pictureOfPlan(plan, goals)), [plan, goals]);
  const selection = useMemo(() => new Set(selected === undefined ? [] : [selected]), [selected]);
  const arrows = useMemo(
    () => routeArrows(layout, policyFlows(layout, selection)),
    [layout, selection],
  );
  const rates = useMemo(() => new Map(Object.entries(traffic ?? {})), [traffic]);
  const marks = useMemo(() => {
    const states = Object.entries(guestStates ?? {});
    return new Map(
      states.map(([name, state]) => [name, { tone: STATE_TONES[state], text: state }]),
    );
  }, [guestStates]);
  return (
    <ReactFlowProvider key={plan.range.project}>
      <Diagram
        label={`Topology of ${plan.range.name}`}
        layout={layout}
        arrows={arrows}
        selected={selection}
        marks={props.marks ?? marks}
        traffic={rates}
        onSelect={(names) => onSelect(names.at(-1))}
      />
    </ReactFlowProvider>
  );
}
