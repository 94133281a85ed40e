/**
 * Commands whose background programs live on. Such a program holds the command's output open, so
 * the end of the command is told by a marker, and not by the end of its streams.
 */
import { quote } from '../../base/shell-text.ts';
import { type Command, GREET, RESIDENT_FUNCTIONS, STAYING } from './command-scripts.ts';
import { FIND_PROGRAM } from './gate-tools.ts';
import type { GuestProcess } from './guest-process.ts';
import { MarkedOutput } from './marked-output.ts';

const WORD = 'RANGE_STUDIO_WORD_';
/** Time for the helpers to end and be reaped. In a guest with no init, each would stay a zombie. */
const REAPING_MICROSECONDS = 500_000;

/** The children that these shells start before their first command. */
export const BACKGROUND_HELPERS = 3;

/** The words come in the environment, so that `pgrep -f` finds a command and never its wrapper. */
const takeWords = (count: number): string => `set --; _index=0
while [ $_index -lt ${count} ]; do
  eval "set -- \\"\\$@\\" \\"\\$${WORD}$_index\\"; unset ${WORD}$_index"; _index=$((_index + 1))
done`;

/**
 * Starts a watcher on descriptor 9, and passes stdout and descriptor 8, for stderr, through `tee`. That
 * goes on reading when its own output has gone, so a program that writes later gets no SIGPIPE. The
 * traps keep the output and the status of a command that signals its whole group.
 */
const startHelpers = (watch: string): string => `trap : HUP INT TERM PIPE
exec 9> >(trap '' HUP INT TERM; exec >/dev/null 2>&1; ${watch})
exec 8> >(trap '' HUP INT TERM PIPE; exec >&2 2>/dev/null 9>&-; tee)
exec > >(trap '' HUP INT TERM PIPE; exec 2>/dev/null 8>&- 9>&-; tee) 2>/dev/null`;

/**
 * A guest that shuts down ends the shell, which is no child of systemd's, and may then wait 90 s to
 * hear of that. The watcher has become its child, and wakes it by ending a little later.
 */
const WATCH_EACH = `while read -r _budget; do read \${_budget:+-t $_budget} _ || kill -9 0; done; usleep 100000`;
const END_HELPERS = `exec >&- 8>&- 9>&-; (usleep ${REAPING_MICROSECONDS})`;

/**
 * The start of a shell that takes `nextCommand`s on stdin. It leaves, and kills nothing, once a
 * command has left a program behind, whose output must not reach a later command's. It also leaves
 * once the accounts have changed, since it keeps the groups that it began with: `/proc/$$`, held
 * open, has the time when that was. And it does not hold up a shutdown.
 */
export const MANY_KEEPING_BACKGROUND = `${startHelpers(WATCH_EACH)}
exec 7</proc/$$
trap '${END_HELPERS}' EXIT
${RESIDENT_FUNCTIONS}
_has_same_accounts() {
  for _file in /etc/passwd /etc/group; do [ ! -e $_file ] || [ $_file -ot /proc/$$ ] || return 1; done
}
_is_guest_staying() { read -r _first </proc/1/comm; [ "$_first" != systemd-shutdow ]; }
_is_used=
_begin() {
  trap : TERM
  [ -z "$_is_used" ] || _has_same_accounts || exit
  _is_used=1
  echo "pid $$" >&8
  echo "$1" >&9
  _mark
}
_end() {
  echo >&9
  if _left_nothing && _has_same_accounts && _is_guest_staying; then _next=${STAYING}; else _next=000; fi
  printf '%s%03d' "$2" "$1"
  printf '%s%s' "$2" $_next >&8
  [ $_next = ${STAYING} ] || exit "$1"
  trap - TERM
}
`;

function script({ argv, cwd, budgetSeconds }: Command, marker: string): string {
  const wait = budgetSeconds === undefined ? 'read _' : `read -t ${budgetSeconds} _`;
  const enter = cwd ? `cd -- ${quote(cwd)} || exit 125` : 'cd 2>/dev/null';
  return `unset RANGE_STUDIO_RUN
${GREET}
${startHelpers(`${wait} || kill -9 0`)}
(exec 2>&8 8>&- 9>&-
${enter}
${takeWords(argv.length)}
${FIND_PROGRAM}
exec "$@")
_status=$?
echo >&9
printf '%s%03d' ${quote(marker)} $_status
printf '%s%03d' ${quote(marker)} $_status >&8
${END_HELPERS}
exit $_status`;
}

function endingAt(output: MarkedOutput, shell: GuestProcess): GuestProcess {
  return {
    ...shell,
    read: async (onOutput) => {
      const marked = Promise.withResolvers<void>();
      const ended = shell.read((name, bytes) => {
        const wait = output.pass(name, bytes, onOutput);
        if (output.isWhole) marked.resolve();
        return wait;
      });
      await Promise.race([marked.promise, ended]);
      if (output.isWhole) shell.disconnect();
      else await output.passRest(onOutput);
    },
    exitStatus: async () => (output.isWhole ? Number(output.stdout.trailer) : shell.exitStatus()),
  };
}

/** `start` runs the shell text in RANGE_STUDIO_RUN, with these variables added. */
export async function startKeepingBackground(
  command: Command,
  start: (variables: Record<string, string>) => Promise<GuestProcess>,
): Promise<GuestProcess> {
  const output = new MarkedOutput();
  const words = Object.fromEntries(command.argv.map((word, index) => [WORD + index, word]));
  return endingAt(
    output,
    await start({ ...words, RANGE_STUDIO_RUN: script(command, output.marker) }),
  );
}
