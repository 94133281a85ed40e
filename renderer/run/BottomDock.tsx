import { Columns2, Plus, ScrollText, SquareTerminal, X } from 'lucide-react';
import { Fragment, type ReactNode, useEffect, useRef } from 'react';
import { Group, Panel, Separator } from 'react-resizable-panels';
import { api } from '../api/client.ts';
import type { AttachedTerminal } from '../terminal/attach-terminal.ts';
import { LiveTerminal } from '../terminal/LiveTerminal.tsx';
import { IconButton, MenuButton, type MenuItem, Tabs, toastFailure } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import {
  keepWidths,
  openTerminal,
  showLogs,
  showTerminal,
  tabOf,
  useDock,
  widthsOf,
} from './dock.ts';
import { hasShell, isUp, type RunState } from './fold.ts';
import { Logs } from './Logs.tsx';
import { TerminalSearch } from './TerminalSearch.tsx';

// No session can have this name.
const LOGS = '#logs';

/** The logs and the terminals, in tabs. Terminals behind the front tab keep their screens. */
export function BottomDock({ id, state }: { id: string; state: RunState }): ReactNode {
  const dock = useDock(id);
  const frontTerminal = useRef<AttachedTerminal>(undefined);
  const open = state.terminals.filter((terminal) => terminal.open);
  const tabs = new Map<string, string[]>();
  for (const { session } of open) {
    tabs.set(tabOf(dock, session), [...(tabs.get(tabOf(dock, session)) ?? []), session]);
  }
  const wanted = state.terminals.find(({ session }) => session === dock.front?.session);
  const front = wanted?.open ? wanted : undefined;
  const frontTab = front ? tabOf(dock, front.session) : LOGS;

  const successor =
    wanted?.open === false && (tabs.get(tabOf(dock, wanted.session))?.[0] ?? open.at(-1)?.session);
  useEffect(() => {
    if (successor) showTerminal(id, successor);
  }, [id, successor]);

  const showTab = (tab: string, focus: boolean): void => {
    const session = tab === frontTab ? front?.session : tabs.get(tab)?.[0];
    if (session) showTerminal(id, session, focus);
    else showLogs(id, dock.logName);
  };
  const split = (): unknown => front && openTerminal(id, front.guest, front.session);
  const close = (): unknown =>
    front && api.runs.terminal.close({ id, session: front.session }).catch(toastFailure);
  useCommands([
    { id: 'run.logs', title: 'Show the logs', shortcut: 'Mod+Shift+L', run: () => showLogs(id) },
    {
      id: 'run.split',
      title: 'Split the terminal',
      shortcut: 'Mod+Shift+5',
      disabled: !front,
      run: split,
    },
    { id: 'run.close-terminal', title: 'Close the terminal', disabled: !front, run: close },
  ]);

  const guestItems = (splitting?: string): MenuItem[] =>
    (state.plan?.guests ?? []).map(({ name }) => ({
      label: name,
      disabled: !hasShell(state, name),
      run: () => openTerminal(id, name, splitting),
    }));
  const actions = isUp(state) && (
    <>
      {front && (
        <>
          <TerminalSearch terminal={frontTerminal} />
          <MenuButton icon={Columns2} label="Split terminal" items={guestItems(front.session)} />
        </>
      )}
      <MenuButton icon={Plus} label="New terminal" items={guestItems()} />
      {front && <IconButton icon={X} label="Close terminal" onClick={close} />}
    </>
  );

  return (
    <>
      <Tabs
        label="Logs and terminals"
        value={frontTab}
        onChange={(tab) => showTab(tab, false)}
        onPress={(tab) => showTab(tab, true)}
        tabs={[
          { id: LOGS, icon: ScrollText, label: 'Logs' },
          ...[...tabs].map(([tab, sessions]) => ({
            id: tab,
            icon: SquareTerminal,
            label: sessions.join(' | '),
          })),
        ]}
        actions={actions}
      />
      {!front && (
        <Logs logs={state.logs} name={dock.logName} onName={(name) => showLogs(id, name)} />
      )}
      {[...tabs].map(([tab, sessions]) => (
        <div key={tab} className="run-terminals" hidden={tab !== frontTab}>
          <Group
            defaultLayout={widthsOf(dock, sessions)}
            onLayoutChanged={(widths, { isUserInteraction }) => {
              if (isUserInteraction) keepWidths(id, sessions, widths);
            }}
          >
            {sessions.map((session, index) => {
              const isFront = session === front?.session;
              return (
                <Fragment key={session}>
                  {index > 0 && <Separator className="separator" />}
                  <Panel id={`terminal-${session}`} className="pane" minSize={160}>
                    <LiveTerminal
                      id={id}
                      session={session}
                      ref={isFront ? frontTerminal : undefined}
                      focusRequest={isFront && dock.front?.focus ? dock.front : undefined}
                      onFocus={() => isFront || showTerminal(id, session, false)}
                    />
                  </Panel>
                </Fragment>
              );
            })}
          </Group>
        </div>
      ))}
    </>
  );
}
