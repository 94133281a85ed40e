/** What people and agents did in a range: the `player`, `oracle` and `terminal-meta` streams. */
import type { RootProcess } from './links.ts';

/** The terminal in which Replay shows the player's commands. No real session may have a dot. */
export const COMMANDS_SESSION = 'player.exec';
/** How much of each command's output is recorded. */
export const RECORDED_OUTPUT_CHARACTERS = 2 ** 16;

interface Command {
  /** Joins a command's two lines. */
  seq: number;
  guest: string;
  user: string;
  argv: string[];
}

/** The run's secrets are masked throughout. */
export type PlayerEvent =
  | ({ event: 'exec-start' } & Command)
  | ({
      event: 'exec';
      /** Null when it failed to run, or was cut off; `failure` then has the code. */
      rc: number | null;
      timed_out: boolean;
      failure: string | null;
      stdin: string;
      stdout: string;
      stderr: string;
      truncated: boolean;
      root?: RootProcess;
      /** The SHA-256 of each secret that its recorded output held. */
      secrets?: string[];
    } & Command)
  | { event: 'read'; guest: string; user: string; path: string; size: number; sha256: string }
  | { event: 'write'; guest: string; user: string; path: string; size: number }
  | { event: 'ended'; by: string };

/** What an operator did, who may reach any guest. */
export type OracleEvent =
  | { event: 'attach'; pid: number }
  | ({ event: 'exec-start' } & Omit<Command, 'seq'>)
  | ({ event: 'exec'; rc: number; timed_out: boolean; root?: RootProcess } & Omit<Command, 'seq'>)
  | { event: 'read'; guest: string; path: string; size: number; sha256: string }
  | { event: 'write'; guest: string; path: string; size: number }
  | { event: 'reach'; from: string | null; to: string | null };

export type TerminalEvent =
  | { event: 'open'; guest: string; user: string; cols: number; rows: number; pid?: number }
  | { event: 'resize'; cols: number; rows: number }
  /** A line as it was echoed, and when Enter was pressed. */
  | { event: 'marker'; label: string; entered?: number }
  /** It showed one of the run's secrets. */
  | { event: 'secret'; sha256: string }
  | { event: 'close' };

/** A command as its player would have typed it. */
export function commandText(argv: string[]): string {
  const [program = '', flag = '', script] = argv.filter(
    (word, at) => at !== 1 || word !== '--login',
  );
  if (/(^|\/)(ba)?sh$/.test(program) && /^-l?c$/.test(flag) && script) return script.trimEnd();
  return argv
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ');
}
