import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Screen } from '../../../core/analysis/terminal/types.ts';
import { giveCellWidths } from '../../../core/base/cell-width.ts';
import { terminalAppearance } from '../../terminal/appearance.ts';
import { useTheme } from '../../theme/theme.ts';
import { useSize } from '../use-size.ts';
import '@xterm/xterm/css/xterm.css';

const FONT = { largest: 12.5, smallest: 10, widthPerSize: 0.61 };
const SCROLL_BAR_PIXELS = 16;
// As one write, so that no empty frame is ever drawn between two screens.
const CLEAR = '\x1b[0m\x1b[H\x1b[2J\x1b[3J';

/** Paints a screen that was worked out elsewhere. No byte of the recording reaches this terminal as a command. */
export function TerminalScreen({ screen }: { screen?: Screen }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const host = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const theme = useTheme((state) => state.theme);
  const [parts, setParts] = useState<{ terminal: Terminal; fit: FitAddon }>();
  useEffect(() => {
    if (!host.current) return;
    const terminal = new Terminal({
      ...terminalAppearance(),
      disableStdin: true,
      allowProposedApi: true,
      scrollback: 1200,
      cursorInactiveStyle: 'outline',
    });
    giveCellWidths(terminal);
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    terminal.attachCustomKeyEventHandler(() => false);
    terminal.open(host.current);
    setParts({ terminal, fit });
    return () => terminal.dispose();
  }, []);
  useEffect(() => {
    if (parts && theme) parts.terminal.options.theme = terminalAppearance().theme;
  }, [parts, theme]);
  const { cols, styled, cursor } = screen ?? {};
  const placeCursor = cursor
    ? `${cursor.up > 0 ? `\x1b[${cursor.up}A` : ''}\x1b[${cursor.column + 1}G\x1b[?25h`
    : '\x1b[?25l';
  useEffect(() => {
    if (!parts || cols === undefined || height === 0) return;
    const { terminal, fit } = parts;
    const fontSize = Math.floor(((width - SCROLL_BAR_PIXELS) / cols / FONT.widthPerSize) * 2) / 2;
    terminal.options.fontSize = Math.max(FONT.smallest, Math.min(FONT.largest, fontSize));
    // The rows that do not fit the pane are reached by scrolling.
    terminal.resize(cols, fit.proposeDimensions()?.rows || terminal.rows);
    terminal.write(CLEAR + styled + placeCursor, () => {
      // The pane may have closed while the write was queued.
      if (host.current) terminal.scrollToBottom();
    });
  }, [parts, cols, styled, placeCursor, width, height]);
  return (
    <div className="replay-terminal" ref={frame}>
      <div ref={host} data-testid="replay-terminal" />
    </div>
  );
}
