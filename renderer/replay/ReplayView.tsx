import { ArrowLeft, Columns2, History, Link2, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Pending } from '../review/Pending.tsx';
import {
  Button,
  baseName,
  EmptyState,
  IconButton,
  Menu,
  Toolbar,
  toastFailure,
} from '../ui/index.ts';
import { choosePath, type PathKind } from '../window/choose-path.ts';
import { useCommands } from '../window/commands.ts';
import { type ReplayTarget, showReplay, showView, useNavigation } from '../window/navigation.ts';
import { Split } from '../window/ViewLayout.tsx';
import { Player, type PlayerProps } from './Player.tsx';
import { NOTHING_PICKED, ReplayContext, type ReplayStore, seek } from './replay-state.ts';
import { type Opened, useRecording } from './use-recording.ts';
import './replay.css';

function choose(kind: PathKind, take: (location: string) => void): void {
  choosePath(kind).then((path) => path && take(path), toastFailure);
}

/** Keeps two playheads as far apart, from their starts, as they were when they were linked. */
function useLink(
  first: ReplayStore | undefined,
  second: ReplayStore | undefined,
  linked: boolean,
): void {
  useEffect(() => {
    if (!first || !second || !linked) return;
    const apart = second.getState().wall - first.getState().wall;
    let isMirroring = false;
    const mirror = (from: ReplayStore, to: ReplayStore, shift: number): (() => void) =>
      from.subscribe(({ wall, playing }, before) => {
        if (isMirroring || wall === before.wall) return;
        isMirroring = true;
        if (playing) to.setState({ playing: false });
        seek(to, wall + shift);
        isMirroring = false;
      });
    const stops = [mirror(first, second, apart), mirror(second, first, -apart)];
    return () => {
      for (const stop of stops) stop();
    };
  }, [first, second, linked]);
}

interface SideProps extends PlayerProps {
  target: ReplayTarget;
  opened: Opened;
  onUse(): void;
}

function Side({ target, opened: { task, store }, onUse, ...player }: SideProps): ReactNode {
  return (
    <section
      className="pane replay"
      aria-label={`Replay of ${baseName(target.location)}`}
      onPointerDownCapture={onUse}
      onFocusCapture={onUse}
    >
      {store ? (
        <ReplayContext value={store}>
          <Player key={task.result?.id} {...player} />
        </ReplayContext>
      ) : (
        <>
          <Toolbar title={baseName(target.location)}>
            <span className="spacer" />
            {player.actions}
          </Toolbar>
          <Pending task={task} title="Reading…" />
        </>
      )}
    </section>
  );
}

function BackToEval({ sample }: { sample: string }): ReactNode {
  const [title, run] = ['Back to the eval', (): void => showView('evals')];
  useCommands([{ id: 'replay.back', title, shortcut: 'Mod+[', run }]);
  return (
    <>
      <Button icon={ArrowLeft} onClick={run} style={{ order: -1 }}>
        {title}
      </Button>
      <span className="muted truncate" style={{ order: -1 }} title={sample}>
        {sample}
      </span>
    </>
  );
}

function Replays({ target }: { target: ReplayTarget }): ReactNode {
  const [other, setOther] = useState<ReplayTarget>();
  const [linked, setLinked] = useState(true);
  const [usesSecond, setUsesSecond] = useState(false);
  const [first, second] = [useRecording(target), useRecording(other)];
  // Before the link is made, so that it joins the two at the same time from their starts.
  useEffect(() => {
    if (!first.store || !second.store) return;
    const [one, two] = [first.store.getState(), second.store.getState()];
    const offset = Math.min(
      one.wall - one.recording.start,
      two.recording.end - two.recording.start,
    );
    first.store.setState({
      wall: one.recording.start + offset,
      sidebar: undefined,
      ...NOTHING_PICKED,
    });
    second.store.setState({ wall: two.recording.start + offset, sidebar: undefined });
  }, [first.store, second.store]);
  useLink(first.store, second.store, linked);
  const compare = (kind: PathKind) => (): void =>
    choose(kind, (location) => setOther({ location }));
  const comparisons = [
    { label: 'Compare with a record…', run: compare('folder') },
    { label: 'Compare with a capture or a cast…', run: compare('file') },
  ];
  useCommands(comparisons.map(({ label, run }) => ({ id: `replay.${label}`, title: label, run })));
  const compareMenu = (
    <Menu items={comparisons}>
      <Button variant="ghost" icon={Columns2}>
        Compare
      </Button>
    </Menu>
  );
  const secondActions = (
    <>
      <IconButton
        icon={Link2}
        label="Link the playheads"
        pressed={linked}
        onClick={() => setLinked(!linked)}
      />
      <IconButton icon={X} label="Close the comparison" onClick={() => setOther(undefined)} />
    </>
  );
  const panes = [
    {
      id: 'first',
      content: (
        <Side
          id="replay"
          target={target}
          opened={first}
          hasKeys={!other || !usesSecond}
          onUse={() => setUsesSecond(false)}
          actions={
            <>
              {target.sample && <BackToEval sample={target.sample} />}
              {!other && compareMenu}
            </>
          }
        />
      ),
    },
    {
      id: 'second',
      size: '50%',
      content: other && (
        <Side
          id="replay-other"
          target={other}
          opened={second}
          hasKeys={usesSecond}
          onUse={() => setUsesSecond(true)}
          actions={secondActions}
        />
      ),
    },
  ];
  return <Split id="replays" panes={panes} />;
}

export default function ReplayView(): ReactNode {
  const target = useNavigation(({ replay }) => replay);
  if (target) return <Replays key={target.location} target={target} />;
  const actions = (
    <>
      <Button variant="primary" onClick={() => choose('folder', showReplay)}>
        Open a record…
      </Button>
      <Button onClick={() => choose('file', showReplay)}>Open a capture or a cast…</Button>
    </>
  );
  return (
    <EmptyState icon={History} title="Replay a run" actions={actions}>
      Terminals, packets and processes on one timeline. Open the record of a run, or drop a pcap,
      pcapng or asciicast file on this window. Nothing in it is run or changed.
    </EmptyState>
  );
}
