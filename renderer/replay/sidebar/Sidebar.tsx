import { type ReactNode, useMemo, useState } from 'react';
import type { Plan } from '../../../core/model/plan/types.ts';
import { Topology } from '../../topology/Topology.tsx';
import { ErrorBoundary } from '../../ui/ErrorBoundary.tsx';
import { type Tab, Tabs } from '../../ui/index.ts';
import { Split } from '../../window/ViewLayout.tsx';
import { useAnswer } from '../ask.ts';
import { hasStory, type SidebarTab, useReplay, useReplayStore } from '../replay-state.ts';
import { Goals } from '../story/Goals.tsx';
import { Commands } from './Commands.tsx';
import { Findings } from './Findings.tsx';
import { Search } from './Search.tsx';

/** In a lower window, the lists need the room, and the topology would be too small to read. */
const TALL_WINDOW = 760;

/** Picking a guest or a segment narrows the packets to it. */
function Traffic({ plan: latest }: { plan: Plan }): ReactNode {
  const store = useReplayStore();
  // Each summary of a live record brings a copy of the same plan.
  const [plan] = useState(latest);
  const wall = useReplay((state) => state.wall);
  const rates = JSON.stringify(useAnswer('traffic', { wall }).answer ?? []);
  const filter = useReplay((state) => state.filter);
  return useMemo(() => {
    const filters = new Map([
      ...plan.networks.map(({ name }) => [name, `frame.interface_name == "${name}"`] as const),
      ...plan.guests.map(({ name }) => [name, `ip.addr == "${name}"`] as const),
    ]);
    const selected = [...filters.keys()].find((name) => filters.get(name) === filter);
    const select = (name?: string): void => {
      if (name !== selected) store.setState({ filter: filters.get(name ?? '') ?? '' });
    };
    return (
      <div className="pane replay-topology" data-testid="replay-topology">
        <Topology
          plan={plan}
          traffic={Object.fromEntries(JSON.parse(rates))}
          selected={selected}
          onSelect={select}
        />
      </div>
    );
  }, [plan, rates, filter, store]);
}

export function Sidebar({ id }: { id: string }): ReactNode {
  const store = useReplayStore();
  const tab = useReplay(({ sidebar }) => sidebar) ?? 'commands';
  const plan = useReplay(({ recording }) => recording.plan);
  const count = useReplay(({ findings }) => findings.length);
  const hasGoals = useReplay(({ recording }) => hasStory(recording));
  const [sought, setSought] = useState('');
  const tabs: Tab<SidebarTab>[] = [
    ...(hasGoals ? [{ id: 'story' as const, label: 'Story' }] : []),
    { id: 'commands', label: 'Commands' },
    { id: 'search', label: 'Search' },
    { id: 'findings', label: 'Findings', count: count || undefined },
  ];
  const lists = (
    <Tabs
      label="Moments"
      tabs={tabs}
      value={tab}
      onChange={(sidebar) => store.setState({ sidebar })}
    >
      {tab === 'story' && <Goals />}
      {tab === 'commands' && <Commands />}
      {tab === 'search' && <Search text={sought} onChange={setSought} />}
      {tab === 'findings' && <Findings />}
    </Tabs>
  );
  // A story has its own, on the stage.
  const topology = plan && tab !== 'story' && innerHeight >= TALL_WINDOW && (
    <ErrorBoundary>
      <Traffic plan={plan} />
    </ErrorBoundary>
  );
  return (
    <Split
      id={`${id}-sidebar`}
      orientation="vertical"
      panes={[
        { id: 'lists', content: lists },
        {
          id: 'topology',
          content: topology,
          size: '50%',
          minSize: 60,
        },
      ]}
    />
  );
}
