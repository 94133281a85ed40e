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
    } & Command)
  | { event: 'read'; guest: string; user: string; path: string; size: number; sha256: string }
  | { event: 'write'; guest: string; user: string; path: string; size: number }
  | { event: 'ended'; by: string };

export type PlayerLine = PlayerEvent & { wall: number; monotonic: number | null };

/** A command as its player would have typed it. */
export function commandText(argv: string[]): string {
  const [program = '', flag = '', script] = argv;
  if (/(^|\/)(ba)?sh$/.test(program) && /^-l?c$/.test(flag) && script) return script.trimEnd();
  return argv
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ');
}
