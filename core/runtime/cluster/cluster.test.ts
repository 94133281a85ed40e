/** Answers that the real test cluster does not give on demand. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchWith } from '../../base/testing/scratch.ts';
import { Cluster } from './cluster.ts';
import { PodWatch } from './pod-watch.ts';

const order = {
  runId: 'run',
  image: 'image',
  architecture: 'amd64',
  cpus: 1,
  memoryMb: 64,
  hasUplink: false,
  lifetimeSeconds: 60,
  settings: {},
};
const list = (...items) => [200, { metadata: {}, items }];
const running = { status: { containerStatuses: [{ name: 'range', state: { running: {} } }] } };

/** Its watches stay silent. */
async function clusterThat(answer: (method: string, url: string) => unknown[]) {
  const server = createServer(({ method, url }, response) => {
    if (url.includes('watch=true')) return;
    const [status, body] = answer(method, url);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
    vi.unstubAllEnvs();
  });
  const name = `port-${server.address().port}`;
  const cluster = {
    server: `http://127.0.0.1:${server.address().port}`,
    'insecure-skip-tls-verify': true,
  };
  const path = join(await scratchWith(), 'kubeconfig');
  const config = {
    clusters: [{ name, cluster }],
    contexts: [{ name, context: { cluster: name } }],
  };
  writeFileSync(path, JSON.stringify(config));
  vi.stubEnv('KUBECONFIG', path);
  return Cluster.at(`k8s://${name}/ranges`);
}

const start = (cluster, options) =>
  cluster.start(order, { signal: new AbortController().signal, ...options });

test('a server that only answers is not a cluster', async () => {
  const cluster = await clusterThat(() => [200, { login: 'please' }]);
  await expect(cluster.version()).rejects.toMatchObject({ code: 'not-a-cluster' });
});

test('a full quota of Jobs is a queue, and no refusal', async () => {
  const full = [403, { message: 'exceeded quota: few, requested: count/jobs.batch=1' }];
  const cluster = await clusterThat((method) => (method === 'POST' ? full : list()));
  const onQueued = vi.fn();
  await expect(start(cluster, { onQueued, waitSeconds: -1 })).rejects.toMatchObject({
    code: 'pod-pending',
  });
  expect(onQueued).toHaveBeenCalledWith(expect.stringContaining('count/jobs.batch'));
});

test('a user who may not list pods is told at once', async () => {
  const cluster = await clusterThat((_, url) => (url.includes('/pods') ? [403, {}] : list()));
  await expect(start(cluster)).rejects.toMatchObject({ code: 'cluster-denied' });
});

test('a pod that started while no news came is not given up as pending', async () => {
  const isOwn = (url) => url.includes('%2Frun');
  const cluster = await clusterThat((_, url) => (isOwn(url) ? list(running) : list()));
  await expect(start(cluster, { waitSeconds: 0 })).resolves.toBeUndefined();
});

test('a watch notes when the API is away, so that the pending time starts again', async () => {
  const watch = new PodWatch((await clusterThat(() => [503, {}])).client);
  const began = Date.now();
  onTestFinished(watch.listen('job', { onNews() {}, onForbidden() {} }));
  await expect.poll(() => watch.unreachableAtMs).toBeGreaterThan(began);
});
