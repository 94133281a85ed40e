import { quote } from '../../base/shell-text.ts';
import { FIND_PROGRAM } from './gate-tools.ts';

/** The kernel's flag for a process that has forked and has yet to exec. */
const FORKED_ONLY = 0x40;
const MAX_PAUSES = 40;

/**
 * Succeeds if the shell has ended and a runnable member of its group may be on its way to `setsid`.
 * It passes over older processes, since `read` takes a system call for each byte.
 */
const MAY_BE_LEAVING = `_leaving() {
  read -r _ _ _state _ </proc/$$/stat && [ $_state != Z ] && return 1
  read -r _self _ </proc/self/stat
  for _stat in /proc/[0-9]*/stat; do
    _pid=\${_stat#/proc/}; _pid=\${_pid%/stat}
    [ $_pid -gt $$ ] && [ $_pid != $_self ] || continue
    read -r _ _name _state _ _group _ _ _ _flags _ <$_stat || continue
    case "$_group $_state $_name" in
      "$$ "[RD]" (setsid)") return 0 ;;
      "$$ "[RD]*) [ $((_flags & ${FORKED_ONLY})) = 0 ] || return 0 ;;
    esac
  done
  return 1
}`;

// Neither Docker nor SSH can kill a process group, so a watcher in the guest does: when a budget
// runs out, or as soon as the shell ends and so closes the watcher's pipe. Its pauses let a
// `setsid … &` on the command's last line leave the group first, even on a busy machine.
const watcher = (wait: string, pauseMs: number): string =>
  `exec 9> >(exec >/dev/null 2>&1; trap '' HUP INT TERM; ${wait}
${MAY_BE_LEAVING}
_pauses=0
while usleep ${pauseMs * 1000}; [ $((_pauses += 1)) -lt ${MAX_PAUSES} ] && _leaving; do :; done
kill -9 0)`;

/** The children that these shells start before their first command. */
export const WATCHERS = 1;

/** What a channel was asked to run, with the defaults filled in. */
export interface Command {
  argv: string[];
  user: string | undefined;
  cwd: string;
  env: Record<string, string>;
  /** Undefined for no limit. */
  budgetSeconds: string | undefined;
  hasInput: boolean;
  isInputFramed: boolean;
  keepsBackground: boolean;
}

export const GREET = 'echo "pid $$" >&2';

/** Its arguments are a budget, a folder and the command. It leaves the command in `$@`. */
const PREPARE = `
if [ -n "$2" ]; then cd -- "$2" || exit 125; else cd 2>/dev/null; fi
shift 2
${FIND_PROGRAM}`;

/** A shell that runs one command. Its arguments are a budget in seconds or nothing, a folder and the command. */
export function oneCommand(pauseMs: number): string {
  return `unset RANGE_STUDIO_RUN
${GREET}
${watcher('if [ -n "$1" ]; then read -t "$1" _; else read _; fi', pauseMs)}${PREPARE}
"$@" 9>&-
exit $?`;
}

/** Looking at more process ids than this would take longer than starting a new shell. */
const MAX_PIDS_CHECKED = 500;

/**
 * What every shell that takes `nextCommand`s has. `_mark` goes before a command. After it,
 * `_left_nothing` succeeds if no process born since is still alive, and none was born while it looked.
 */
export const RESIDENT_FUNCTIONS = `_run() {${PREPARE}
exec "$@"
}
_mark() { read -r _ _ _ _ _pid </proc/loadavg; }
_left_nothing() {
  read -r _ _ _ _ _last </proc/loadavg || return 1
  [ $((_last > _pid && _last - _pid <= ${MAX_PIDS_CHECKED})) = 1 ] || return 1
  while [ $((_pid += 1)) -le "$_last" ]; do [ ! -e /proc/$_pid ] || return 1; done
  _mark && [ "$_pid" = "$_last" ]
}`;

/** The digits that follow the marker at the end of both streams. On stdout they are the exit status. */
export const STATUS_DIGITS = 3;
/** On stderr they are this if the shell will take another command. */
export const STAYING = '001';

/**
 * The start of a shell that takes `nextCommand`s on stdin. It goes on to another only if the last
 * left nothing. Otherwise it ends as `oneCommand` does, so that what is left is killed, and nothing
 * that holds its output can write into a later command's.
 */
export function manyCommands(pauseMs: number): string {
  return `${watcher('while read -r budget && read -t "$budget" _; do :; done', pauseMs)}
exec 8>&2
${RESIDENT_FUNCTIONS}
_begin() {
  ${GREET}
  echo "$1" >&9
  _mark
}
_end() {
  _left_nothing || exit "$1"
  echo >&9
  printf '%s%03d' "$2" "$1"
  printf '%s${STAYING}' "$2" >&2
}
`;
}

/** For a shell that has `_begin` and `_end`, and a command's stderr on descriptor 8. */
export function nextCommand(command: Command, marker: string): string {
  const { argv, cwd, env, budgetSeconds = '' } = command;
  const exports = Object.entries(env).map((pair) => `export ${quote(pair.join('='))}; `);
  const words = [budgetSeconds, cwd, ...argv].map(quote);
  const run = `(exec </dev/null 2>&8 7<&- 8>&- 9>&-; ${exports.join('')}_run ${words.join(' ')})`;
  return `_begin ${budgetSeconds}; ${run}; _end $? ${quote(marker)}\n`;
}
