import { Download, Plus, ScrollText, SquareTerminal, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Summary } from '../../../core/analysis/replay/types.ts';
import {
  Badge,
  CopyButton,
  FailureNotice,
  IconButton,
  MenuButton,
  Spinner,
} from '../../ui/index.ts';
import { Split } from '../../window/ViewLayout.tsx';
import { useAnswer } from '../ask.ts';
import { exportTerminal } from '../exports.ts';
import { panesOf, showPane, useReplay, useReplayStore } from '../replay-state.ts';
import { TerminalScreen } from './TerminalScreen.tsx';

type TerminalInfo = Summary['terminals'][number];

function titleOf({ name, guest, console: isConsole }: TerminalInfo): string {
  if (isConsole) return `${name} console`;
  return guest && !name.startsWith(guest) ? `${name} on ${guest}` : name;
}

function TerminalPane({
  terminal,
  actions,
}: {
  terminal: TerminalInfo;
  actions: ReactNode;
}): ReactNode {
  const store = useReplayStore();
  const { lane } = terminal;
  const wall = useReplay((state) => state.wall);
  const what = useReplay(({ within }) => (within ? 'the span' : 'all'));
  const inGap = useReplay(({ recording }) =>
    recording.lanes.find(({ id }) => id === lane)?.gaps.findLast(({ from }) => from <= wall),
  );
  const withEcho = useReplay(({ packet }) => packet !== undefined);
  const { answer: screen, failure } = useAnswer('screen', { lane, wall, withEcho });
  const Icon = terminal.console ? ScrollText : SquareTerminal;
  const exports = [
    { label: `Export ${what} as a cast`, run: () => exportTerminal(store, lane, 'cast') },
    { label: `Export ${what} as text`, run: () => exportTerminal(store, lane, 'text') },
  ];
  return (
    <section className="pane" aria-label={`Replay of terminal ${titleOf(terminal)}`}>
      <div className="tabs replay-bar">
        <Icon size={14} className="faint" aria-hidden />
        <h2 className="truncate">{titleOf(terminal)}</h2>
        {screen ? (
          <code className="faint">
            {screen.cols}×{screen.rows}
          </code>
        ) : (
          !failure && <Spinner size={12} />
        )}
        {screen?.citation?.verified === false && (
          <Badge tone="danger">Unverified: past a break</Badge>
        )}
        {inGap && (
          <Badge tone="warn" title={inGap.cause}>
            After a gap
          </Badge>
        )}
        <span className="spacer" />
        <CopyButton text={screen?.text ?? ''} label="Copy the screen" />
        <MenuButton icon={Download} label="Export the terminal" items={exports} />
        {actions}
      </div>
      {failure && <FailureNotice failure={failure} />}
      <TerminalScreen screen={screen} />
    </section>
  );
}

export function Terminals({ id }: { id: string }): ReactNode {
  const store = useReplayStore();
  const recording = useReplay((state) => state.recording);
  const lanes = panesOf({ recording, panes: useReplay((state) => state.panes) });
  const shown = lanes.flatMap((lane) =>
    recording.terminals.filter((terminal) => terminal.lane === lane),
  );
  const others = recording.terminals
    .filter(({ lane }) => !lanes.includes(lane))
    .map((terminal) => ({ label: titleOf(terminal), run: () => showPane(store, terminal.lane) }));
  const panes = shown.map((terminal, place) => {
    const close = (): void =>
      store.setState({ panes: lanes.filter((lane) => lane !== terminal.lane) });
    const actions = (
      <>
        {place === shown.length - 1 && others.length > 0 && (
          <MenuButton icon={Plus} label="Show another terminal" items={others} />
        )}
        {shown.length > 1 && <IconButton icon={X} label="Close this terminal" onClick={close} />}
      </>
    );
    return {
      id: String(place),
      content: <TerminalPane key={terminal.lane} terminal={terminal} actions={actions} />,
    };
  });
  return <Split id={`${id}-terminals`} panes={panes} />;
}
