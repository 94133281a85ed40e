import { FitAddon } from '@xterm/addon-fit';
import { SearchAddon } from '@xterm/addon-search';
import { Terminal } from '@xterm/xterm';
import { giveCellWidths } from '../../core/base/cell-width.ts';
import { SCROLLBACK_LINES } from '../../core/runtime/channel/scrollback.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { useTheme } from '../theme/theme.ts';
import { toastFailure } from '../ui/index.ts';
import { terminalAppearance } from './appearance.ts';
import { orderedInput } from './ordered-input.ts';

const RESIZE_SETTLE_MS = 100;

export interface AttachedTerminal {
  focus(): void;
  /** Selects the next match, and says whether there is one. */
  find(text: string, backwards: boolean): boolean;
  dispose(): void;
}

/**
 * Draws a session in `element`. Until it is focused it only watches: a session may belong to
 * someone else, whose size it must not change and whose programs it must not answer.
 */
export function attachTerminal(
  element: HTMLElement,
  address: { id: string; session: string },
): AttachedTerminal {
  const terminal = new Terminal({
    ...terminalAppearance(),
    scrollback: SCROLLBACK_LINES,
    allowProposedApi: true,
    // A guest's output is untrusted, and may not open links.
    linkHandler: { activate: () => undefined },
  });
  giveCellWidths(terminal);
  const [fit, search] = [new FitAddon(), new SearchAddon()];
  terminal.loadAddon(fit);
  terminal.loadAddon(search);
  terminal.open(element);
  let isDriven = false;
  let isCatchingUp = false;
  let settling: ReturnType<typeof setTimeout> | undefined;
  const size = (): { cols: number; rows: number } => ({
    cols: Math.min(terminal.cols, 1000),
    rows: Math.min(terminal.rows, 1000),
  });

  function refit(): void {
    if (element.clientWidth === 0) return;
    fit.fit();
    if (!isDriven) return;
    // The shell may just have ended, and then there is nothing to resize.
    api.runs.terminal.resize({ ...address, ...size() }).catch(() => undefined);
  }
  refit();
  const resizing = new ResizeObserver(() => {
    clearTimeout(settling);
    settling = setTimeout(refit, RESIZE_SETTLE_MS);
  });
  resizing.observe(element);
  terminal.textarea?.addEventListener('focus', () => {
    isDriven = true;
    refit();
  });

  // Another window may have given the session its own size since. It takes that of whoever types.
  const type = orderedInput(
    (text) => api.runs.terminal.write({ ...address, text, size: size() }),
    toastFailure,
  );
  terminal.onData((text) => {
    // Queries in old output were answered when they were new.
    if (isDriven && !(isCatchingUp && text.startsWith('\x1b'))) type(text);
  });
  terminal.attachCustomKeyEventHandler((event) => {
    if (!(event.ctrlKey && event.shiftKey && event.code === 'KeyC')) return true;
    event.preventDefault();
    if (event.type === 'keydown') document.execCommand('copy');
    return false;
  });

  const stopOutput = follow<string>({
    open: (signal) => api.runs.terminal.output(address, { signal }),
    async each(text, first) {
      if (first) terminal.reset();
      isCatchingUp = first;
      await new Promise<void>((written) => terminal.write(text, written));
      isCatchingUp = false;
    },
    failed: () => terminal.writeln('\r\n[This terminal is no longer connected.]'),
  });
  const stopTheming = useTheme.subscribe(() => {
    terminal.options.theme = terminalAppearance().theme;
  });

  return {
    focus: () => terminal.focus(),
    find: (text, backwards) => (backwards ? search.findPrevious(text) : search.findNext(text)),
    dispose() {
      stopOutput();
      stopTheming();
      resizing.disconnect();
      clearTimeout(settling);
      terminal.dispose();
    },
  };
}
