import { spawn } from 'node:child_process';
import { mkdir, open, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { StudioError } from '../../../base/errors.ts';
import { unlessMissing } from '../../../base/files.ts';
import { withLock } from '../../../base/lock.ts';
import { findProgram, identify, isAlive, isRoot } from '../../../base/processes.ts';
import { privateEngineCache } from '../../../base/state-paths.ts';
import { waitUntil } from '../../../base/waiting.ts';

// One fixed place, since a machine has at most one private engine whatever RANGE_STUDIO_HOME says,
// and a socket's path may not pass 108 bytes.
const RUN_FOLDER = '/run/range-studio';
export const PRIVATE_SOCKET = `${RUN_FOLDER}/docker.sock`;
const PID_FILE = `${RUN_FOLDER}/dockerd.pid`;
const IN_USE_FILE = `${RUN_FOLDER}/in-use`;
const IDLE_MINUTES = 10;

// Stops the engine once it holds no container and no Range Studio process has wanted it of late.
const STOP_WHEN_IDLE = `
containers=$1; shift
while sleep 5 && kill -0 $$; do
  [ -n "$(find ${IN_USE_FILE} -mmin -${IDLE_MINUTES})$(ls "$containers")" ] || kill $$
done 2>/dev/null &
exec "$@"`;

async function anyDockerdRuns(): Promise<boolean> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const stats = await Promise.all(
    pids.map((pid) => readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '')),
  );
  return stats.some((stat) => /^\d+ \(dockerd\) [^ZX]/.test(stat));
}

/** Never beside another engine: `--bridge=none` would remove that one's `docker0`. */
export async function mayStartPrivateEngine(): Promise<boolean> {
  if (process.platform !== 'linux' || !isRoot() || !findProgram('dockerd')) return false;
  return !(await anyDockerdRuns());
}

let isKeptAwake = false;

/** Keeps the private engine from stopping for as long as this process lives. */
export async function keepPrivateEngineAwake(): Promise<void> {
  // A member of the docker group may use the engine without being able to write here.
  const touch = (): Promise<void> => writeFile(IN_USE_FILE, 'x').catch(() => {});
  if (!isKeptAwake) setInterval(touch, 60_000).unref();
  isKeptAwake = true;
  await touch();
}

export async function startPrivateEngine(answers: () => Promise<boolean>): Promise<void> {
  await withLock(join(RUN_FOLDER, 'starting'), async () => {
    if ((await answers()) || !(await mayStartPrivateEngine())) return;
    const folder = privateEngineCache();
    const logPath = join(folder, 'dockerd.log');
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, 'daemon.json'), '{}');
    await keepPrivateEngineAwake();
    const dockerd = [
      findProgram('dockerd') ?? 'dockerd',
      `--config-file=${join(folder, 'daemon.json')}`,
      `--data-root=${join(folder, 'data')}`,
      `--exec-root=${RUN_FOLDER}/exec`,
      `--pidfile=${PID_FILE}`,
      `--host=unix://${PRIVATE_SOCKET}`,
      ...['--bridge=none', '--iptables=false', '--ip6tables=false', '--ip-forward=false'],
    ];
    const log = await open(logPath, 'w');
    const containers = join(folder, 'data', 'containers');
    const child = spawn('/bin/sh', ['-c', STOP_WHEN_IDLE, 'sh', containers, ...dockerd], {
      cwd: '/',
      detached: true,
      stdio: ['ignore', log.fd, log.fd],
      env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
    });
    child.unref();
    await log.close();
    await waitUntil(async () => child.exitCode !== null || answers(), { timeoutMs: 90_000 });
    if (await answers()) return;
    child.kill();
    throw new StudioError(
      'engine-start-failed',
      'The private Docker engine did not start.',
      'Mend what its log names, or start an engine yourself and set DOCKER_HOST.',
      { details: { log_path: logPath, log_tail: (await readFile(logPath, 'utf8')).slice(-1500) } },
    );
  });
}

/** False when none was running. */
export async function stopPrivateEngine(): Promise<boolean> {
  const pid = Number(await unlessMissing(readFile(PID_FILE, 'utf8')));
  const command = await unlessMissing(readFile(`/proc/${pid}/cmdline`, 'utf8'));
  if (!command?.includes(PID_FILE)) return false;
  const engine = identify(pid);
  process.kill(pid, 'SIGTERM');
  return waitUntil(() => !isAlive(engine), { timeoutMs: 60_000 });
}
