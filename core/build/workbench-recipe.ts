/**
 * Runs a recipe in the range's workbench, for a machine that has no `sh`. The contract is the same,
 * and so are the wrappers: their pipes are read and written through the workbench's channel.
 */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { realpath } from 'node:fs/promises';
import { posix } from 'node:path';
import { PassThrough } from 'node:stream';
import { StudioError } from '../base/errors.ts';
import { listTree, packTrees } from '../base/file-tree.ts';
import type { Channel, ExecOptions, OutputSink } from '../runtime/channel/channel.ts';
import { copyBytes } from '../runtime/channel/framed-input.ts';
import { exec } from '../runtime/channel/operations.ts';
import { type OpenFile, runTool } from './guest-tools.ts';
import { type GroupOutcome, STRAGGLER_GRACE_MS } from './process-group.ts';
import type { RecipeProcess } from './recipe-process.ts';
import { parseRequest, toolPaths, wrapper } from './tool-bridge.ts';

const PROXY_VARIABLE = /^(https?|no)_proxy$/i;
const PAUSE_MS = 100;

// In each of these scripts, $1 is the recipe's spool or a call's folder.
const UNPACK = 'mkdir -p "$1" && cd "$1" && tar -xo && mkfifo calls';

/** Open for writing too, so that the pipe does not end when a wrapper closes it. */
const LISTEN = `cd "$1"
while read -r call; do echo "$call $(base64 <"$call/request" | tr -d '\\n')"; done <>calls`;

/** Takes lines of a descriptor and a length, each with its bytes, and then one with the status. */
const ANSWER = `cd "$1" && exec 3>stdout 4>stderr
while read -r to size; do
  case $to in
    3) ${copyBytes('$size')} >&3 || exit ;;
    4) ${copyBytes('$size')} >&4 || exit ;;
    *) echo "$size" >status; exit ;;
  esac
done`;

/** Only the recipe's processes have its wrappers' paths in their environment. Busybox's grep stops at a NUL. */
const MARKED = '/bin/grep -lsF "IR_EXEC=$1/" /proc/[0-9]*/environ';

const RUN = `spool=$1; shift; "$@" || exit
set -- "$spool"; pauses=0
while ${MARKED} | grep -q .; do
  [ $((pauses += 1)) -le ${STRAGGLER_GRACE_MS / PAUSE_MS} ] || { : >"$1/left-children"; break; }
  usleep ${PAUSE_MS * 1000}
done`;

const CLEAR = `for found in $(${MARKED}); do found=\${found#/proc/}; kill -9 "\${found%/*}"; done
[ ! -e "$1/left-children" ] || echo left-children
rm -rf "$1"`;

function filesIn(workbench: Channel, signal: AbortSignal): OpenFile {
  return async (cwd, name) => {
    const path = posix.resolve(cwd, name);
    const measure = workbench.script('[ -f "$1" ] && stat -Lc %s "$1"', path);
    const { rc, stdout } = await exec(workbench, measure, { signal });
    if (rc !== 0) return undefined;
    const stream = new PassThrough();
    const unwanted = new AbortController();
    stream.once('close', () => unwanted.abort());
    const pass: OutputSink = (from, bytes) =>
      from === 'stdout' ? new Promise((taken) => stream.write(bytes, () => taken())) : undefined;
    workbench
      .run(workbench.script('cat "$1"', path), { signal: unwanted.signal }, pass)
      .then(() => stream.end())
      .catch((error: Error) => stream.destroy(error));
    return { stream: stream.on('error', () => {}), size: Number(stdout) };
  };
}

async function answer(
  { workbench, guest }: { workbench: Channel; guest: Channel },
  folder: string,
  request: string,
  call: AbortController,
): Promise<void> {
  const { signal } = call;
  const input = new PassThrough();
  const options = { input, countsInput: true, budgetMs: Infinity, signal };
  // A reader that leaves early, as `head` does, ends this script and so the command.
  const delivered = exec(workbench, workbench.script(ANSWER, folder), options)
    .catch(() => {})
    .then(() => call.abort());
  let drained: Promise<unknown> | undefined;
  const onOutput: OutputSink = async (name, bytes) => {
    const header = Buffer.from(`${name === 'stdout' ? 3 : 4} ${bytes.length}\n`);
    if (signal.aborted || input.write(Buffer.concat([header, bytes]))) return;
    // Several pieces may arrive before the first is taken.
    drained ??= once(input, 'drain', { signal }).catch(() => {});
    await drained;
    drained = undefined;
  };
  const openFile = filesIn(workbench, signal);
  const status = await runTool(guest, { ...parseRequest(request), signal, onOutput, openFile });
  input.write(`status ${status}\n`);
  await delivered;
}

/** Answers the wrappers' calls. Returns a function that ends those still in progress. */
function serveTools(workbench: Channel, guest: Channel, spool: string): () => Promise<unknown> {
  const calls = new Map<AbortController, Promise<unknown>>();
  const begin = (work: (call: AbortController) => Promise<unknown>): void => {
    const call = new AbortController();
    // A call that fails here leaves no status, which its wrapper reports as a channel failure.
    const done = work(call).catch(() => {});
    calls.set(
      call,
      done.finally(() => calls.delete(call)),
    );
  };
  let unfinished = '';
  const hear: OutputSink = (from, bytes) => {
    if (from !== 'stdout') return;
    const lines = (unfinished + bytes).split('\n');
    unfinished = lines.pop() ?? '';
    for (const [name = '', encoded = ''] of lines.map((line) => line.split(' '))) {
      const request = Buffer.from(encoded, 'base64').toString();
      begin((call) => answer({ workbench, guest }, posix.join(spool, name), request, call));
    }
  };
  begin(({ signal }) =>
    workbench.run(workbench.script(LISTEN, spool), { budgetMs: Infinity, signal }, hear),
  );
  return () => {
    for (const call of calls.keys()) call.abort();
    return Promise.all(calls.values());
  };
}

async function unpack(
  workbench: Channel,
  { recipe, signal }: RecipeProcess,
  spool: string,
): Promise<void> {
  const tree = await listTree(await realpath(recipe.folder));
  const input = packTrees([
    { header: { name: posix.join('recipes', recipe.name) }, tree },
    ...Object.entries(toolPaths(spool)).map(([tool, path]) => ({
      header: { name: posix.basename(path), mode: 0o700 },
      text: wrapper(spool, tool),
    })),
  ]);
  const options: ExecOptions = { input, signal };
  const { rc, stderr } = await exec(workbench, workbench.script(UNPACK, spool), options);
  if (rc === 0) return;
  throw new StudioError(
    'recipe-failed',
    `The recipe "${recipe.name}" could not be copied into its container: ${String(stderr).trim()}`,
    "Check the engine's free disk space.",
  );
}

export async function runInWorkbench(
  workbench: Channel,
  spec: RecipeProcess,
): Promise<GroupOutcome> {
  const { recipe, budgetMs, signal } = spec;
  const spool = `/run/recipe-${randomBytes(8).toString('hex')}`;
  const cwd = posix.join(spool, 'recipes', recipe.name);
  const proxies = Object.entries(process.env).filter(([name]) => PROXY_VARIABLE.test(name));
  const variables = [...proxies, ...Object.entries({ ...spec.env, ...toolPaths(spool) })]
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${value}`);
  // A shell would drop variables with names like `db-name`. Without `nice`, `env` would take an
  // entrypoint with `=` in its name for one more.
  const program = ['/usr/bin/nice', '-n0', posix.join(cwd, recipe.entrypoint)];
  const argv = workbench.script(RUN, spool, '/usr/bin/env', '--', ...variables, ...program);
  await unpack(workbench, spec, spool);
  const closeTools = serveTools(workbench, spec.guest, spool);
  const clear = async (): Promise<string> => {
    const [, cleared] = await Promise.all([
      closeTools(),
      exec(workbench, workbench.script(CLEAR, spool)),
    ]);
    return String(cleared.stdout).trim();
  };
  const { rc, timedOut } = await workbench
    .run(argv, { cwd, budgetMs, signal }, (_, bytes) => void spec.onOutput(bytes))
    .catch(async (error: unknown) => {
      await clear().catch(() => {});
      throw error;
    });
  const hasLeftChildren = (await clear()) === 'left-children';
  if (timedOut) return { kind: 'expired' };
  return hasLeftChildren ? { kind: 'left-children' } : { kind: 'exited', status: rc };
}
