import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram, isRoot } from '../../../../base/processes.ts';
import { waitUntil } from '../../../../base/waiting.ts';
import { catalogImage } from '../../../images/catalog.ts';
import { withEngineWork } from '../../engine-work.ts';
import { TOOLS_IMAGE } from '../../images/find-image.ts';
import { ImageMaker } from '../../images/image-maker.ts';
import { followProgress } from '../../images/pull.ts';
import { type Engine, firstEngine } from '../connect.ts';
import { socketEndpoint } from '../endpoints.ts';

export const canStartEngine = process.platform === 'linux' && isRoot() && !!findProgram('dockerd');

// The first process of the namespaces: it reaps orphans, and its end is the end of everything there.
const HOLD_NAMESPACES = `mount -t tmpfs tmpfs /run; ip link set lo up
[ -z "$0" ] || mount --bind "$0/usr" /usr
echo; read -r _`;

/**
 * A dockerd that a test may stop and kill. It has its own network, mounts, processes and data, so
 * it touches neither this machine nor its engine. `root` is a Debian system whose programs it is to use.
 */
export async function startOwnEngine({ hosts = [] as string[], root = '', ...settings } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'engine-'));
  const path = (name: string) => join(folder, name);
  const endpoint = socketEndpoint(path('docker.sock'));
  const config = {
    'data-root': path('data'),
    'exec-root': path('exec'),
    pidfile: path('pid'),
    bridge: 'none',
    iptables: false,
    'shutdown-timeout': 1,
    hosts: [endpoint.address, ...hosts],
    ...settings,
  };
  writeFileSync(path('daemon.json'), JSON.stringify(config));
  const namespaces = ['--net', '--mount', '--pid', '--mount-proc', '--kill-child'];
  const holder = spawn('unshare', [...namespaces, 'bash', '-ec', HOLD_NAMESPACES, root]);
  await once(holder.stdout, 'data');
  const inside = [
    ...['--target', String(holder.pid), '--net', '--mount'],
    `--pid=/proc/${holder.pid}/ns/pid_for_children`,
  ];
  const log = openSync(path('log'), 'a');
  let daemon: ChildProcess;

  async function start(): Promise<Engine> {
    const dockerd = ['dockerd', '--config-file', path('daemon.json')];
    daemon = spawn('nsenter', [...inside, ...dockerd], { stdio: ['ignore', log, log] });
    let engine: Engine | undefined;
    const answers = async () => {
      if (daemon.exitCode !== null) throw new Error(readFileSync(path('log'), 'utf8').slice(-2000));
      engine = await firstEngine([endpoint]);
      return engine !== undefined;
    };
    await waitUntil(answers, { timeoutMs: 120_000 });
    return engine as Engine;
  }

  return {
    engine: await start(),
    start,
    /** Put before a command, so that it shares the engine's loopback. */
    inItsNetwork: ['nsenter', '--target', String(holder.pid), '--net'],
    async stop(signal: 'TERM' | 'KILL') {
      const exited = once(daemon, 'exit');
      execFileSync('nsenter', [...inside, 'sh', '-c', `kill -${signal} $(cat "$0")`, path('pid')]);
      await exited;
    },
    async remove() {
      holder.stdin.end();
      await once(holder, 'exit');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** From this machine's engine, since an engine with no network cannot build it. */
export function copyImage(to: Engine, name = TOOLS_IMAGE): Promise<void> {
  return withEngineWork(
    'copy',
    { signal: new AbortController().signal, emit() {} },
    async (engine, reporter) => {
      await new ImageMaker(engine, reporter).ensure(name);
      const { tag = '' } = (await catalogImage(name)) ?? {};
      const saved = await engine.docker.getImage(tag).get();
      await followProgress(await to.docker.loadImage(saved), () => {});
    },
  );
}
