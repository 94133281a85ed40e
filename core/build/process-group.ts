import { spawn } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { killGroup } from '../base/processes.ts';
import { unlessAborted, waitUntil, within } from '../base/waiting.ts';

/** Time for a recipe's last children, such as a `tee`, to finish after it has. */
export const STRAGGLER_GRACE_MS = 2000;

const CANNOT_RUN = 127;

export interface GroupSpec {
  program: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Text that is in the environment of this group's processes and no others. */
  marker: string;
  budgetMs: number;
  signal: AbortSignal;
  onOutput(bytes: Buffer): void;
}

export type GroupOutcome =
  { kind: 'exited'; status: number | string } | { kind: 'expired' } | { kind: 'left-children' };

/** Finds descendants even when they have left the group. Only Linux can tell. */
async function marked(marker: string): Promise<number[]> {
  if (process.platform !== 'linux') return [];
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const environments = await Promise.all(
    pids.map((pid) => readFile(`/proc/${pid}/environ`).catch(() => undefined)),
  );
  return pids.filter((_, index) => environments[index]?.includes(marker)).map(Number);
}

/** Runs a program in a process group of its own, none of which outlives this call, or us. */
export async function runGroup(spec: GroupSpec): Promise<GroupOutcome> {
  const { program, cwd, env, marker, signal } = spec;
  // Not through a shell, which would drop variables with names like `db-name`.
  const child = spawn(program, [], { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  for (const stream of [child.stdout, child.stderr]) stream.on('data', spec.onOutput);
  let outputEnded = false;
  child.once('close', () => {
    outputEnded = true;
  });
  const exited = new Promise<number | string>((resolve) => {
    child.once('exit', (code, killer) => resolve(code ?? killer ?? 1));
    child.once('error', (error) => {
      spec.onOutput(Buffer.from(`It could not be started; check its #! line. ${error.message}\n`));
      resolve(CANNOT_RUN);
    });
  });
  const { pid } = child;
  if (pid === undefined) return { kind: 'exited', status: await exited };
  // If we are killed, this reads the end of its input and kills the group for us.
  const watcher = spawn('sh', ['-c', `read -r _; kill -9 -${pid}`], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  try {
    const status = await unlessAborted(within(spec.budgetMs, exited), signal);
    if (status === undefined) return { kind: 'expired' };
    const alone = async (): Promise<boolean> => outputEnded && (await marked(marker)).length === 0;
    const finished = await waitUntil(alone, { timeoutMs: STRAGGLER_GRACE_MS, intervalMs: 20 });
    return status === 0 && !finished ? { kind: 'left-children' } : { kind: 'exited', status };
  } finally {
    killGroup(pid);
    watcher.kill('SIGKILL');
    for (const stray of await marked(marker)) {
      try {
        process.kill(stray, 'SIGKILL');
      } catch {
        // It ended with its group.
      }
    }
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  }
}
