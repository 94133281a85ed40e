import { Play } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { flushSync } from 'react-dom';
import { hasEnded, type RunSummary } from '../../core/format/run/state.ts';
import { Topology, type TopologyProps } from '../topology/Topology.tsx';
import { Button, EmptyState, Loading, Tabs } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { showReplay, showRun, showView, useNavigation } from '../window/navigation.ts';
import { useRuns } from '../window/runs-store.ts';
import { Split, ViewLayout } from '../window/ViewLayout.tsx';
import { useViewState, writeViewState } from '../window/view-state.ts';
import { BottomDock } from './BottomDock.tsx';
import { ChallengePanel } from './ChallengePanel.tsx';
import { Checks } from './Checks.tsx';
import { openTerminal, showLogs, showTerminal } from './dock.ts';
import type { RunState } from './fold.ts';
import { guestStatesOf, hasShell, isCutOff, isUp, proofSpans, trafficRates } from './fold.ts';
import { Outcome } from './Outcome.tsx';
import { RangeOutline, restartGuest } from './RangeOutline.tsx';
import { RunList } from './RunList.tsx';
import { RunToolbar } from './RunToolbar.tsx';
import { useRunState } from './run-state-store.ts';
import { Stages } from './Stages.tsx';
import { awaitingFirstTerminal, startRun } from './start-run.ts';
import { useNow } from './use-now.ts';
import './run.css';

function LiveTopology({ state, ...rest }: TopologyProps & { state: RunState }): ReactNode {
  const now = useNow(isUp(state));
  const guestStates = useMemo(() => guestStatesOf(state.guests), [state.guests]);
  const traffic = isUp(state) ? trafficRates(state.traffic, now) : undefined;
  const { board } = state;
  const goals = useMemo(
    () => board?.goals.map((goal) => ({ ...goal, isAchieved: goal.status === 'achieved' })),
    [board],
  );
  return (
    <Topology
      {...rest}
      goals={goals}
      guestStates={isCutOff(state) ? undefined : guestStates}
      traffic={traffic}
    />
  );
}

function RunScreen({ run: listed, runs }: { run: RunSummary; runs: RunSummary[] }): ReactNode {
  const { id } = listed;
  const state = useRunState(id, (whole) => whole);
  const { plan, failure, status, verifications, board } = state;
  const proof = proofSpans(state);
  const hasBoard = board !== undefined;
  const record = hasEnded(listed.status) ? listed.evidence : null;
  // The events run ahead of the list, but only the list hears of an owner's death.
  const run = { ...listed, status: listed.ended === null && status ? status : listed.status };
  const selection = `selected:${id}`;
  const [selected, setSelected] = useViewState<string | undefined>(selection, undefined);
  const [tab, setTab] = useState<'challenge' | 'stages' | 'checks'>('stages');
  const guests = plan?.guests.map(({ name }) => name) ?? [];

  useEffect(() => {
    if (status === 'running' && awaitingFirstTerminal.delete(id)) void openTerminal(id);
  }, [id, status]);
  useEffect(() => {
    if (hasBoard) setTab('challenge');
  }, [hasBoard]);
  useEffect(() => {
    const { guest, stage } = failure?.details ?? {};
    if (stage === 'verify' || stage === 'containment' || stage === 'behavioral') setTab('checks');
    if (!guest) return;
    writeViewState(selection, guest);
    showLogs(id, guest);
  }, [id, selection, failure]);

  const select = (name?: string): void => {
    setSelected(name);
    if (!name || !guests.includes(name)) return;
    const terminal = state.terminals.findLast(({ guest, open }) => open && guest === name);
    if (terminal) showTerminal(id, terminal.session);
    else if (hasShell(state, name) && state.guests.get(name)?.state === 'ready')
      void openTerminal(id, name);
    else showLogs(id, name);
  };
  const disabled = !isUp(state);
  useCommands([
    {
      id: 'run.terminal',
      title: 'New terminal on the foothold',
      shortcut: 'Mod+Shift+Enter',
      disabled,
      run: () => openTerminal(id),
    },
    {
      id: 'run.submit',
      title: 'Submit a value',
      shortcut: 'Mod+Shift+G',
      disabled: disabled || !hasBoard,
      run: () => {
        flushSync(() => setTab('challenge'));
        // After the palette has let go of the focus.
        setTimeout(() => document.querySelector<HTMLElement>('.run-submission > .input')?.focus());
      },
    },
    ...guests.flatMap((name) => [
      {
        id: `run.terminal:${name}`,
        title: `New terminal on ${name}`,
        disabled: !hasShell(state, name),
        run: () => openTerminal(id, name),
      },
      {
        id: `run.restart:${name}`,
        title: `Restart ${name}`,
        disabled,
        run: () => restartGuest(id, name),
      },
    ]),
  ]);

  const topology = (
    <div className="pane">
      {plan && <LiveTopology plan={plan} state={state} selected={selected} onSelect={select} />}
    </div>
  );
  const progress = (
    <Tabs<typeof tab>
      label="Progress"
      value={tab}
      onChange={setTab}
      tabs={[
        ...(hasBoard ? [{ id: 'challenge' as const, label: 'Challenge' }] : []),
        { id: 'stages', label: 'Stages' },
        { id: 'checks', label: 'Checks', count: verifications.length + proof.length || undefined },
      ]}
    >
      {tab === 'challenge' && board ? (
        <ChallengePanel
          id={id}
          board={board}
          isOpen={status === 'running'}
          deadline={state.deadline}
          onTrace={record ? (id) => showReplay(record, { goal: { challenge: 0, id } }) : undefined}
        />
      ) : tab === 'checks' ? (
        <Checks verifications={verifications} proof={proof} />
      ) : (
        <Stages state={state} onOpen={({ fields }) => showLogs(id, fields.guest ?? fields.image)} />
      )}
    </Tabs>
  );
  return (
    <ViewLayout
      id="run"
      toolbar={<RunToolbar run={run} />}
      sizes={{ bottom: '36%' }}
      sidebar={
        <div className="scroll">
          <RangeOutline id={id} state={state} selected={selected} onSelect={select} />
          <RunList runs={runs} shownId={id} />
        </div>
      }
      bottom={<BottomDock id={id} state={state} />}
    >
      <Outcome run={run} state={state} />
      <div className="pane">
        <Split
          id="run-main"
          panes={[
            { id: 'topology', content: topology },
            { id: 'progress', content: progress, size: '43%', minSize: 280 },
          ]}
        />
      </div>
    </ViewLayout>
  );
}

function NoRun(): ReactNode {
  const path = useNavigation((navigation) => navigation.design?.path);
  const action = path ? (
    <Button variant="primary" icon={Play} onClick={() => startRun(path, 'run')}>
      Run the open range
    </Button>
  ) : (
    <Button variant="primary" onClick={() => showView('welcome')}>
      Choose an example
    </Button>
  );
  return (
    <EmptyState icon={Play} title="Nothing has run yet" actions={action}>
      Open a range and press Run. Ranges started with <code>range-studio up</code> appear here too.
    </EmptyState>
  );
}

export default function RunView(): ReactNode {
  const runs = useRuns();
  const chosen = useNavigation((navigation) => navigation.run?.id);
  const isInFront = useNavigation((navigation) => navigation.view === 'run');
  const newest = runs[0]?.id;
  // Once shown, a run stays shown: one started elsewhere must not take a terminal from under you.
  useEffect(() => {
    if (!chosen && newest && isInFront) showRun(newest);
  }, [chosen, newest, isInFront]);
  const run = runs.find(({ id }) => id === chosen);
  if (run) return <RunScreen key={run.id} run={run} runs={runs} />;
  if (!chosen) return <NoRun />;
  return (
    <ViewLayout
      id="run"
      sidebar={
        <div className="scroll">
          <RunList runs={runs} shownId={chosen} />
        </div>
      }
    >
      <Loading />
    </ViewLayout>
  );
}
