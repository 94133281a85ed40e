/** Nodes with no machine. Each pod that they are given runs a real owner, here, on the fake runtime. */
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { makeInformer, type V1Pod } from '@kubernetes/client-node';
import { type WebSocket, WebSocketServer } from 'ws';
import { listen } from '../../app/runs/owner.ts';
import { makeScratch } from '../../core/base/scratch.ts';
import { FarOwner } from '../../core/run/far/far-owner.ts';
import { Job } from '../../core/run/job.ts';
import { NODE_ADDRESS } from '../../core/runtime/cluster/testing/node.ts';
import { FakeRuntime } from '../../core/runtime/testing/fake-runtime.ts';
import { NAMESPACE, type TestCluster } from './with-cluster.ts';

const STDOUT = Buffer.of(1);
const namespace = NAMESPACE;

interface Pool {
  nodes: number;
  podsEach: number;
  bootMs: number;
  /** After the first, on which an eval waits, no pod starts until all are submitted. */
  samples: number;
}

function ownerOf(id: string, folder: string, bootMs: number): Promise<FarOwner> {
  const runtime = new FakeRuntime();
  runtime.faults['guest-boot'] = () => delay(bootMs);
  return FarOwner.open({
    id,
    folder,
    isInPod: true,
    async start(ordered) {
      const { socket, serve } = await listen(id);
      const job = Job.start({ ...ordered, socket, starter: null }, async () => runtime);
      serve(job);
      return { job: await job, socket };
    },
    leave: async () => {},
  });
}

/** In an exec, a message's first byte names its stream. */
function execStream(socket: WebSocket): Duplex {
  const stream = new Duplex({
    read() {},
    write: (bytes, _, done) => socket.send(Buffer.concat([STDOUT, bytes]), () => done()),
    destroy(error, done) {
      socket.terminate();
      done(error);
    },
  });
  socket.on('message', (bytes: Buffer) => stream.push(bytes.subarray(1)));
  socket.on('error', () => {}).once('close', () => stream.destroy());
  return stream;
}

async function addNode({ core }: TestCluster, name: string, pods: number): Promise<void> {
  const room = { pods: String(pods), cpu: '64', memory: '256Gi', 'ephemeral-storage': '1Ti' };
  const labels = {
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': process.arch === 'arm64' ? 'arm64' : 'amd64',
  };
  const status = {
    capacity: room,
    allocatable: room,
    conditions: [{ type: 'Ready', status: 'True' }],
    addresses: [{ type: 'InternalIP', address: NODE_ADDRESS }],
  };
  await core.createNode({ body: { metadata: { name, labels }, status } });
  await core.patchNode({ name, body: [{ op: 'add', path: '/spec/taints', value: [] }] });
}

export async function simulateNodes(cluster: TestCluster, pool: Pool) {
  const { nodes, podsEach, bootMs, samples } = pool;
  const { core, config, folder } = cluster;
  const owners = new Map<string, Promise<FarOwner>>();
  const records = makeScratch();
  const existing = new Set<string>();
  const seen = new Set<string>();
  const allSubmitted = Promise.withResolvers<void>();
  const most = { pods: 0, attached: 0 };

  const [cert, key] = ['crt', 'key'].map((kind) =>
    readFileSync(join(folder, 'certs', `apiserver.${kind}`)),
  );
  const server = createServer({ cert, key }).listen(join(folder, 'kubelet.sock'));
  const execs = new WebSocketServer({ server }).on('connection', async (socket, { url = '' }) => {
    most.attached = Math.max(most.attached, execs.clients.size);
    const stream = execStream(socket);
    const [, , , pod = ''] = url.split('/');
    (await owners.get(pod))?.accept(stream);
  });

  async function onChange({ metadata, spec }: V1Pod): Promise<void> {
    const name = String(metadata?.name);
    most.pods = Math.max(most.pods, existing.add(name).size);
    if (seen.add(name).size === samples) allSubmitted.resolve();
    if (metadata?.deletionTimestamp && owners.delete(name))
      await core.deleteNamespacedPod({ name, namespace, gracePeriodSeconds: 0 });
    if (!spec?.nodeName || owners.has(name) || metadata?.deletionTimestamp) return;
    const [container] = spec.containers;
    owners.set(name, ownerOf(String(container?.command?.at(-2)), join(records, name), bootMs));
    if (seen.size > 1) await allSubmitted.promise;
    const started = { name: container?.name, ready: true, state: { running: {} } };
    const body = [
      { op: 'add', path: '/status/phase', value: 'Running' },
      { op: 'add', path: '/status/containerStatuses', value: [started] },
    ];
    await core.patchNamespacedPodStatus({ name, namespace, body });
  }
  const pods = makeInformer(config, `/api/v1/namespaces/${namespace}/pods`, () =>
    core.listNamespacedPod({ namespace }),
  );
  let isStopped = false;
  pods.on('change', (pod) => void onChange(pod).catch(console.error));
  pods.on('delete', ({ metadata }) => void existing.delete(String(metadata?.name)));
  pods.on('error', () => void delay(500).then(() => (isStopped ? undefined : pods.start())));
  await pods.start();
  for (let number = 1; number <= nodes; number++)
    await addNode(cluster, `node-${number}`, podsEach);

  async function stop(): Promise<void> {
    isStopped = true;
    server.close();
    await pods.stop();
  }
  return { most, stop };
}
