import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { CoreV1Api, KubeConfig, KubernetesObjectApi } from '@kubernetes/client-node';
import { shippedPath } from '../../../base/installation.ts';
import { waitUntil } from '../../../base/waiting.ts';
import { digestOf } from '../../../distribution/oci.ts';
import { tarOf } from '../../../distribution/testing/made-up-build.ts';
import { LOOPBACK, startRelay } from '../../remote/testing/loopback.ts';

const TOOLS = shippedPath('.cache', 'cluster', 'bin');
/** Each user's token is their name. `evaluator` may do only what a test grants. */
const TOKENS = 'admin,admin,1,system:masters\nevaluator,evaluator,2\n';
export const NODE_ADDRESS = '10.244.0.1';

const ENTER = `
group=$1; shift
for path in $(awk '$3 == "cgroup" { print $2 }' /proc/mounts); do
  controller=$(basename "$path")
  own=$path$(awk -F: -v name="$controller" '$2 == name || $2 == "name=" name { print $3 }' /proc/self/cgroup)
  mkdir "$own/$group"
  [ "$controller" != cpuset ] || for file in cpus mems; do cat "$own/cpuset.$file" >"$own/$group/cpuset.$file"; done
  echo $$ >"$own/$group/cgroup.procs"
done
exec unshare --net --mount --uts --ipc --cgroup --pid --mount-proc --kill-child "$@"`;

function kubeconfig(folder: string, port: number, current: string): string {
  const users = ['admin', 'evaluator'];
  const authority = join(folder, 'certs', 'apiserver.crt');
  const cluster = {
    server: `https://${LOOPBACK}:${port}`,
    'certificate-authority': authority,
    'tls-server-name': 'kubernetes',
  };
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'test', cluster }],
    users: users.map((name) => ({ name, user: { token: name } })),
    contexts: users.map((name) => ({ name, context: { cluster: 'test', user: name } })),
    'current-context': current,
  });
}

async function pauseImage(): Promise<Buffer> {
  const layer = await tarOf([[{ name: 'busybox', mode: 0o755 }, readFileSync('/bin/busybox')]]);
  const config = {
    architecture: process.arch === 'arm64' ? 'arm64' : 'amd64',
    os: 'linux',
    config: { Cmd: ['/busybox', 'sleep', 'inf'] },
    rootfs: { type: 'layers', diff_ids: [digestOf(layer)] },
  };
  const listing = [{ Config: 'config', RepoTags: ['pause.test/pause:1'], Layers: ['layer'] }];
  return tarOf([
    [{ name: 'layer' }, layer],
    [{ name: 'config' }, JSON.stringify(config)],
    [{ name: 'manifest.json' }, JSON.stringify(listing)],
  ]);
}

function removeCgroups(name: string): boolean {
  const find = ['/sys/fs/cgroup', '-depth', '-type', 'd', '-path', `*/${name}*`, '-delete'];
  try {
    execFileSync('find', find, { stdio: 'ignore' });
    return true;
  } catch {
    return false;
  }
}

/** A real cluster of one node, which pulls from the registry at that port. With none, it has no node. */
export async function startCluster(registryPort?: number) {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-node-'));
  mkdirSync(join(folder, 'certs'));
  writeFileSync(join(folder, 'tokens.csv'), TOKENS);
  writeFileSync(join(folder, 'inside.yaml'), kubeconfig(folder, 6443, 'admin'));
  writeFileSync(join(folder, 'pause.tar'), await pauseImage());
  const registry = createServer((near) => {
    const far = connect(Number(registryPort), LOOPBACK).on('error', () => near.destroy());
    near.on('error', () => far.destroy());
    near.pipe(far).pipe(near);
  }).listen(join(folder, 'registry.sock'));
  const script = ['bash', join(import.meta.dirname, 'node.sh'), folder, `${registryPort ?? ''}`];
  const node = spawn('sh', ['-ec', ENTER, 'sh', basename(folder), ...script], {
    env: { PATH: [TOOLS, '/usr/sbin', '/usr/bin', '/sbin', '/bin'].join(delimiter) },
    stdio: ['pipe', 'inherit', 'inherit'],
  });
  const exited = once(node, 'exit');
  const relay = await startRelay(join(folder, 'api.sock'));
  const path = join(folder, 'kubeconfig');
  writeFileSync(path, kubeconfig(folder, relay.port, 'admin'));

  async function stop(): Promise<void> {
    relay.stop();
    registry.close();
    node.kill('SIGKILL');
    await exited;
    await waitUntil(() => removeCgroups(basename(folder)), { timeoutMs: 60_000, intervalMs: 500 });
    rmSync(folder, { recursive: true, force: true });
  }

  const config = new KubeConfig();
  config.loadFromFile(path);
  const core = config.makeApiClient(CoreV1Api);
  const isReady = async (): Promise<boolean> => {
    if (node.exitCode !== null) throw new Error(`The node stopped. Its logs are in ${folder}.`);
    if (!existsSync(join(folder, 'api.sock'))) return false;
    if (!registryPort) return true;
    const [first] = (await core.listNode()).items;
    const conditions = first?.status?.conditions ?? [];
    if (!conditions.some(({ type, status }) => type === 'Ready' && status === 'True')) return false;
    // The controller that would do this also evicts the pods of a node that a busy machine delays.
    await core.patchNode({ name: 'node', body: [{ op: 'add', path: '/spec/taints', value: [] }] });
    return true;
  };
  if (!(await waitUntil(isReady, { timeoutMs: 300_000, intervalMs: 500 }))) {
    await stop();
    throw new Error('The node did not become ready.');
  }
  const objects = KubernetesObjectApi.makeApiClient(config);
  return { folder, kubeconfig: path, config, core, objects, relay, outside: '203.0.113.1', stop };
}
