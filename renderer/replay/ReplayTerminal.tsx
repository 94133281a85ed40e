import { Terminal } from '@xterm/xterm';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { countUntil, type TerminalSession } from '../../core/replay/recording.ts';
import { terminalAppearance } from '../terminal/appearance.ts';
import { useTheme } from '../theme/theme.ts';
import { Badge } from '../ui/index.ts';
import { terminalPlayer } from './terminal-player.ts';
import '@xterm/xterm/css/xterm.css';

const OSC_HYPERLINK = 8;

/** Nothing listens to its input and it has no clipboard addon, so a recording can only draw. */
export function ReplayTerminal({
  session,
  wall,
}: {
  session: TerminalSession;
  wall: number;
}): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const [player, setPlayer] = useState<{ show(count: number): void }>();
  const count = countUntil(session.events, wall);
  useEffect(() => {
    if (!host.current) return;
    const terminal = new Terminal({ disableStdin: true });
    const paint = (): void => {
      terminal.options = terminalAppearance();
    };
    paint();
    terminal.parser.registerOscHandler(OSC_HYPERLINK, () => true);
    terminal.attachCustomKeyEventHandler(() => false);
    terminal.open(host.current);
    setPlayer({ show: terminalPlayer(terminal, session.events) });
    const stopPainting = useTheme.subscribe(paint);
    return () => {
      stopPainting();
      terminal.dispose();
    };
  }, [session]);
  useEffect(() => player?.show(count), [player, count]);
  return (
    <div className="scroll replay-terminal">
      {session.events[count - 1]?.verified === false && (
        <Badge tone="danger">Unverified: this output is past a break</Badge>
      )}
      <div ref={host} data-testid="replay-terminal" />
    </div>
  );
}
