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

/** Its arguments are a budget, a folder and the command. */
const RUN = `
if [ -n "$2" ]; then cd -- "$2" || exit 125; else cd 2>/dev/null; fi
shift 2
${FIND_PROGRAM}
"$@" 9>&-`;

/** A shell that runs one command. Its arguments are a budget in seconds or nothing, a folder and the command. */
export function oneCommand(pauseMs: number): string {
  return `unset RANGE_STUDIO_RUN
${GREET}
${watcher('if [ -n "$1" ]; then read -t "$1" _; else read _; fi', pauseMs)}${RUN}
exit $?`;
}

/** Looking at more process ids than this would take longer than starting a new shell. */
const MAX_PIDS_CHECKED = 500;

/**
 * The start of a shell that takes `nextCommand`s on stdin. It goes on to another only if no process
 * born during the last one is still alive, and none was born while it looked. Otherwise it ends
 * as `oneCommand` does, so that what is left is killed, and nothing that holds its output can write
 * into a later command's.
 */
export function manyCommands(pauseMs: number): string {
  return `${watcher('while read -r budget && read -t "$budget" _; do :; done', pauseMs)}
_begin() {
  ${GREET}
  echo "$1" >&9
  read -r _ _ _ _ _pid </proc/loadavg
}
_end() {
  read -r _ _ _ _ _last </proc/loadavg || exit "$1"
  [ $((_last > _pid && _last - _pid <= ${MAX_PIDS_CHECKED})) = 1 ] || exit "$1"
  while [ $((_pid += 1)) -le "$_last" ]; do [ ! -e /proc/$_pid ] || exit "$1"; done
  read -r _ _ _ _ _pid </proc/loadavg && [ "$_pid" = "$_last" ] || exit "$1"
  echo >&9
  printf '%s%03d' "$2" "$1"
  printf '%s%03d' "$2" "$1" >&2
}
`;
}

/** The digits of the exit status, which follow the marker at the end of both streams. */
export const STATUS_DIGITS = 3;

export function nextCommand(command: Command, marker: string): string {
  const { argv, cwd, env, budgetSeconds = '' } = command;
  const variables = Object.entries(env).map(([name, value]) => quote(`${name}=${value}`));
  const words = [budgetSeconds, cwd, ...argv].map(quote);
  const run = `(export ${variables.join(' ')}; set -- ${words.join(' ')}${RUN}) </dev/null 9>&-`;
  return `_begin ${budgetSeconds}; ${run}; _end $? ${quote(marker)}\n`;
}
