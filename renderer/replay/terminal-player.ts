import type { Terminal } from '@xterm/xterm';
import type { TerminalEvent } from '../../core/replay/recording.ts';

const BATCH_CHARACTERS = 256 * 1024;
const DEFAULT_SIZE = [80, 24] as const;

/** Returns a function that brings the screen to the state after that many events. */
export function terminalPlayer(
  terminal: Pick<Terminal, 'write' | 'reset' | 'resize'>,
  events: TerminalEvent[],
): (count: number) => void {
  let played = 0;
  let wanted = 0;
  let busy = false;

  function nextBatch(): string {
    let text = '';
    for (; played < wanted && text.length < BATCH_CHARACTERS; played += 1) {
      const event = events[played];
      if (event?.type === 'output') text += event.text;
      // Earlier output must be on the screen before the size changes.
      else if (text) break;
      else if (event) terminal.resize(event.cols, event.rows);
    }
    return text;
  }

  // One write at a time: xterm discards what it is given too fast.
  function step(): void {
    busy = played !== wanted;
    if (!busy) return;
    if (wanted < played) {
      terminal.reset();
      terminal.resize(...DEFAULT_SIZE);
      played = 0;
    }
    // Resizing inside xterm's callback would make it parse the same text again.
    terminal.write(nextBatch() || '\0', () => queueMicrotask(step));
  }

  return (count) => {
    wanted = count;
    if (!busy) step();
  };
}
