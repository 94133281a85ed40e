import { ReactFlowProvider } from '@xyflow/react';
import { Route } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import type { Story } from '../../../core/analysis/story/types.ts';
import type { Plan } from '../../../core/model/plan/types.ts';
import { routeArrows } from '../../topology/arrows.ts';
import { Diagram } from '../../topology/Diagram.tsx';
import { layOut } from '../../topology/layout.ts';
import { pictureOfPlan } from '../../topology/picture.ts';
import { useAnswer } from '../ask.ts';
import { type GoalKey, useReplay, useReplayStore } from '../replay-state.ts';
import { pathFlows, pathMarks } from './path-flows.ts';

const NO_STORY: Story = { goal: '', steps: [], attempts: [], unknowns: [] };
const NOTHING = new Set<string>();

/** A goal's path on the topology, as far as it had come by the playhead. */
export function Path({ plan: latest, goal }: { plan: Plan; goal: GoalKey }): ReactNode {
  const store = useReplayStore();
  // Each summary of a live record brings a copy of the same plan.
  const [layout] = useState(() => layOut(pictureOfPlan(latest)));
  const story = useAnswer('story', { challenge: goal.challenge, goal: goal.id }).answer ?? NO_STORY;
  const flows = useMemo(() => pathFlows(story), [story]);
  // All are routed at once, so that none moves when the next appears.
  const routed = useMemo(
    () =>
      routeArrows(layout, flows) as (ReturnType<typeof routeArrows>[number] & { wall: number })[],
    [layout, flows],
  );
  const times = useMemo(() => [...flows, ...story.steps].map(({ wall }) => wall), [flows, story]);
  const until = useReplay(({ wall }) => Math.max(0, ...times.filter((time) => time <= wall)));
  const arrows = useMemo(() => routed.filter(({ wall }) => wall <= until), [routed, until]);
  const marks = useMemo(() => pathMarks(story, until), [story, until]);
  const showProcesses = ([name]: string[]): void => {
    if (name && layout.guests.has(name)) store.setState({ treeGuest: name, list: 'processes' });
  };
  return (
    <section className="pane replay-topology" aria-label="Path" data-testid="story-path">
      <div className="tabs replay-bar">
        <Route size={14} className="faint" aria-hidden />
        <h2 className="truncate">The path to {goal.id}</h2>
      </div>
      <div className="pane">
        <ReactFlowProvider>
          <Diagram
            label={`The path to ${goal.id}`}
            layout={layout}
            arrows={arrows}
            selected={NOTHING}
            marks={marks}
            onSelect={showProcesses}
          />
        </ReactFlowProvider>
      </div>
    </section>
  );
}
