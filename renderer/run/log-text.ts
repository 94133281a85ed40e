import type { RunEvent } from '../../core/format/run/events.ts';

type LogEvent = Extract<RunEvent, { type: 'log' }>;

export const MOST_LOG_LINES = 10_000;
export const LONGEST_LOG_LINE = 2000;

interface LogLine {
  wall: number;
  text: string;
}

export interface Log extends Pick<LogEvent, 'source' | 'name'> {
  lines: LogLine[];
  /** The line still being written, raw: an escape sequence may be split across events. */
  unfinished: LogLine;
  /** How many lines have been let go from the start. */
  dropped: number;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: matching them is the purpose.
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]P_^][^\x07\x1b]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;
const INVISIBLE = /[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** A line as it was left on screen: without escapes, and with only a progress bar's last state. */
export function plainLine(raw: string): string {
  const redrawn = raw.replace(ESCAPES, '').split('\r');
  return (redrawn.findLast(Boolean) ?? '').replace(INVISIBLE, '');
}

export function appendLog(log: Log | undefined, { source, name, text, wall }: LogEvent): Log {
  const { lines = [], dropped = 0, unfinished } = log ?? {};
  const pieces = `${unfinished?.text ?? ''}${text}`.split('\n').map((piece) => {
    return piece.length > LONGEST_LOG_LINE ? `…${piece.slice(-LONGEST_LOG_LINE)}` : piece;
  });
  const rest = pieces.pop() ?? '';
  const all = lines.concat(pieces.map((piece) => ({ wall, text: plainLine(piece) })));
  const excess = Math.max(0, all.length - MOST_LOG_LINES);
  return {
    source,
    name,
    lines: excess > 0 ? all.slice(excess) : all,
    unfinished: { wall, text: rest },
    dropped: dropped + excess,
  };
}

export interface LogRow extends LogLine {
  log: Log;
}

/** The lines of several logs in order of time, keeping those that hold `query`, in any case. */
export function mergeLogs(logs: Log[], query: string): LogRow[] {
  const wanted = query.toLowerCase();
  return logs
    .flatMap((log) => {
      const last = { ...log.unfinished, text: plainLine(log.unfinished.text) };
      return (last.text ? [...log.lines, last] : log.lines)
        .filter(({ text }) => !wanted || text.toLowerCase().includes(wanted))
        .map((line) => ({ ...line, log }));
    })
    .sort((a, b) => a.wall - b.wall);
}
