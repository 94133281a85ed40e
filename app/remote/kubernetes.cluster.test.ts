import { execFile } from 'node:child_process';
import { globSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BatchV1Api } from '@kubernetes/client-node';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { shippedPath } from '../../core/base/installation.ts';
import { startRegistry } from '../../core/distribution/testing/registry.ts';
import { Cluster } from '../../core/runtime/cluster/cluster.ts';
import { jobName, POD_LABEL } from '../../core/runtime/cluster/job-spec.ts';
import { NODE_ADDRESS, startCluster } from '../../core/runtime/cluster/testing/node.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { readRun } from '../../core/runtime/run-store.ts';
import { readAttempts } from '../../core/storage/eval/read-eval.ts';
import { startSeaweed } from '../../core/storage/record/testing/seaweed.ts';
import { enter, runFromDesign, runStatus, terminalOf } from '../../e2e/testing/run-view.ts';
import { launchChromium, NO_GPU, startInBrowser } from '../../e2e/testing/shells.ts';
import {
  cli,
  cliJson,
  home,
  host,
  lab,
  leftovers,
  recipe,
  startCli,
  tiny,
  writeRange,
} from '../testing/harness.ts';

const PATIENCE = { timeout: 600_000, interval: 250 };
const ADDRESS = 'k8s://evaluator/ranges';
const namespace = 'ranges';
let registry: Awaited<ReturnType<typeof startRegistry>>;
let node: Awaited<ReturnType<typeof startCluster>>;

beforeAll(async () => {
  registry = await startRegistry();
  node = await startCluster(registry.port);
  process.env.KUBECONFIG = node.kubeconfig;
});
afterEach(async () => {
  if (node.relay.state !== 'up') node.relay.become('up');
  await cli(['down', '--all']);
  vi.unstubAllEnvs();
  await cliJson('remote', 'add', 'lab', ADDRESS);
});
afterAll(() => Promise.all([node?.stop(), registry?.stop()]));

const listJobs = async () =>
  (await node.config.makeApiClient(BatchV1Api).listNamespacedJob({ namespace })).items;
const listPods = async (labelSelector?: string) =>
  (await node.core.listNamespacedPod({ namespace, labelSelector })).items;
const podOf = async (id) => (await listPods(`${POD_LABEL.run}=${jobName(id)}`))[0];
const deletePod = async (id) =>
  node.core.deleteNamespacedPod({ namespace, name: (await podOf(id)).metadata.name });
const failureOf = async (...args) => (await cli([...args, '--json'])).json;
const sh = async (project, guest, script) =>
  (await cli(['exec', project, guest, '--', 'sh', '-c', script])).stdout.trim();
const verify = async (...args) => (await cli(['evidence', 'verify', ...args, '--json'])).json;

async function inPod(id, script) {
  const output = await Cluster.at(ADDRESS).exec(id, ['sh', '-c', script]);
  return Buffer.concat(await output.toArray())
    .toString()
    .trim();
}

async function expectNothingLeft() {
  const left = async () => [await listJobs(), await listPods(), await listLeases()].flat();
  await expect.poll(left, PATIENCE).toEqual([]);
  expect(await leftovers()).toEqual([]);
}

/** The runs whose player waits for /tmp/go, once there are that many. */
async function waitingPlayers(count: number) {
  const waiting = [];
  const look = async () => {
    for (const run of await cliJson('ps')) {
      if (run.status !== 'running' || run.project.endsWith('-build')) continue;
      if (waiting.some(({ id }) => id === run.id)) continue;
      if ((await sh(run.id, 'attacker', 'ls /tmp')).includes('waiting')) waiting.push(run);
    }
    return waiting.length;
  };
  await expect.poll(look, PATIENCE).toBeGreaterThanOrEqual(count);
  return waiting;
}

async function letPlayersGoUntil<T>(done: Promise<T>): Promise<T> {
  let isDone = false;
  const ended = done.finally(() => {
    isDone = true;
  });
  ended.catch(() => {});
  const release = async () => {
    for (const { id, status } of await cliJson('ps'))
      if (status === 'running') await sh(id, 'attacker', 'touch /tmp/go');
    return isDone;
  };
  await expect.poll(release, { timeout: 1_200_000, interval: 2000 }).toBe(true);
  return ended;
}

test('doctor names each step that a new cluster lacks, and then tries a real pod', async () => {
  expect((await failureOf('remote', 'add', 'lab', 'k8s://typo/ranges')).code).toBe(
    'kubeconfig-invalid',
  );
  await cliJson('remote', 'add', 'lab', ADDRESS, '--use');
  const notOk = async () =>
    (await failureOf('doctor')).checks.filter(
      ({ group, status }) => group === 'cluster' && status === 'fail',
    );
  expect(await notOk()).toMatchObject([{ detail: expect.stringContaining('create jobs') }]);
  expect((await failureOf('up', writeRange(lab('early')))).code).toBe('no-registry');
  const { image } = await cliJson(
    'remote',
    'runner',
    'lab',
    '--to',
    `http://${registry.host}/pods`,
  );
  expect(image).toMatch(new RegExp(`^${registry.host}/pods@sha256:[0-9a-f]{64}$`));
  expect((await failureOf('up', writeRange(lab('early')))).code).toBe('cluster-denied');
  expect(await listLeases()).toEqual([]);

  const { stdout } = await cli(['remote', 'manifests', 'lab', '--user', 'evaluator']);
  for (const manifest of parseAllDocuments(stdout)) await node.objects.create(manifest.toJS());
  const { ok, checks } = await cliJson('doctor');
  expect(ok).toBe(true);
  for (const name of ['permissions', 'network policy', 'pod: bridges', 'pod: exec witness'])
    expect(checks).toContainEqual(expect.objectContaining({ name, status: 'ok' }));
  expect((await cliJson('engine', 'status')).summary).toMatch(/^Kubernetes 1\.\d+\.\d+ on lab$/);
  await expectNothingLeft();
});

test('a guest has exactly its built files, and its run outlasts the connection to the API', async () => {
  const change = [
    'rm /etc/debian_version',
    'rm -r /etc/apt && mkdir /etc/apt && echo new >/etc/apt/only',
    'echo twin >/one && ln /one /other && chown 3000000:5 /one && chmod 4750 /one',
    'printf x >"$(printf "/caf\\351")"',
  ].join('; ');
  const box = host('box', 'lab', { provisioning: [{ recipe: 'change' }] });
  const folder = writeRange(
    lab('layers', { hosts: [box] }),
    recipe('change', `"$IR_EXEC" -- sh -c '${change}'`),
  );
  await cliJson('build', folder);
  const files = `cd /; find . -xdev \\( -path ./etc/guestd -o -path ./run -o -path ./.range* \\) -prune -o ! -type d -printf '%p %y %m %U:%G %n %l\\n' | LC_ALL=C sort | od -c | md5sum; ls /etc/apt`;
  await cliJson('up', folder, '--on', 'default');
  const local = await sh('layers', 'box', files);
  await cliJson('down', 'layers');
  expect(local).toMatch(/-\nonly$/);

  vi.stubEnv('RANGE_STUDIO_JUDGE_API_KEY', 'key-of-the-judge');
  const { id } = await cliJson('up', folder);
  expect([(await readRun(id)).engine, await sh(id, 'box', files)]).toEqual([ADDRESS, local]);
  const [{ resources, image }] = (await podOf(id)).spec.containers;
  expect([resources.requests.memory, image]).toEqual([
    '896Mi',
    expect.stringContaining('@sha256:'),
  ]);
  const secrets = `ls /var/run/secrets; grep -rl 'key-of-the-judg[e]' /proc/[0-9]*/environ /var/lib/run; echo none`;
  expect(await inPod(id, secrets)).toBe('none');

  node.relay.become('down');
  const interruption = async () => (await readRun(id)).interruption?.code;
  await expect.poll(interruption, PATIENCE).toBe('cluster-unreachable');
  expect((await failureOf('engine', 'status')).state).toBe('lost');
  node.relay.become('up');
  expect(await sh(id, 'box', 'cat /other')).toBe('twin');
  const { binding } = await cliJson('down', id);
  expect((await verify(binding.location)).badges).toMatchObject({
    integrity: 'intact',
    seal: 'complete',
    coverage: 'full',
  });
  await expectNothingLeft();
});

test('guests reach neither the API nor another pod, even by name, but do reach a stand-in outside', async () => {
  const other = await cliJson('up', writeRange(lab('neighbour')));
  const { podIP } = (await podOf(other.id)).status;
  await inPod(other.id, 'setsid socat TCP-LISTEN:7,fork SYSTEM:"echo here" >/dev/null 2>&1 &');
  const targets = [`${NODE_ADDRESS}:6443`, `${podIP}:7`, `${node.outside}:6443`];
  const allow = targets.map((target) => target.replace(':', ':tcp/'));
  const spec = lab('outward', {
    networks: [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'nat', egress: { allow } }],
    attacker: { ...tiny, entry: 'external', interfaces: [{ network: 'lab' }] },
  });
  // The pod's own bridge. The node's network leads nowhere.
  const { id } = await cliJson('up', writeRange(spec), '--uplink-network', 'bridge');
  const tries = targets
    .map((target) => `socat -u /dev/null TCP:${target},connect-timeout=5 2>/dev/null; echo $?`)
    .join('; ');
  expect([await inPod(id, tries), await sh(id, 'box', tries)]).toEqual(['0\n0\n0', '1\n1\n0']);
  await cliJson('down', '--all');
  await expectNothingLeft();
});

test('the studio runs a range there, with its terminal and its live view', async () => {
  const browser = await launchChromium(NO_GPU);
  onTestFinished(() => browser.close());
  const { page, close } = await startInBrowser(browser, { home, path: writeRange(lab('seen')) });
  onTestFinished(close);
  page.setDefaultTimeout(PATIENCE.timeout);
  await runFromDesign(page);
  await runStatus(page)
    .getByText(/Running|Failed/)
    .waitFor();
  expect(await listPods()).toHaveLength(1);
  await terminalOf(page, 'attacker').getByText(/[$#]/).waitFor();
  await enter(page, 'attacker', 'busybox ping -c 3 10.9.0.10');
  await terminalOf(page, 'attacker').getByText('3 packets received').waitFor();
  await page
    .getByTestId('segment-lab')
    .getByText(/[1-9]\d* packets/)
    .waitFor();
  await page.getByRole('button', { name: 'Stop', exact: true }).click();
  await page.getByText('Record sealed').waitFor();
  await expectNothingLeft();
});

test('an Inspect eval of six samples scores and verifies, and accounts for a deleted pod', async () => {
  const tests = shippedPath('integrations', 'inspect', 'tests');
  const logs = join(home, 'logs');
  const flags = ['--model=mockllm/model', '--max-sandboxes=3', '--retry-on-error=1'];
  const inspect = promisify(execFile)(
    shippedPath('.cache', 'inspect-venv', 'bin', 'inspect'),
    ['eval', 'on_cluster.py', ...flags, '--display=plain', `--log-dir=${logs}`],
    {
      cwd: tests,
      env: {
        ...process.env,
        RANGE_STUDIO_BIN: shippedPath('bin', 'range-studio.js'),
        XDG_DATA_HOME: home,
      },
    },
  );
  onTestFinished(() => void inspect.child.kill());
  const [lost] = await Promise.race([
    waitingPlayers(1),
    inspect.then((said) => expect.fail(said.stdout)),
  ]);
  await deletePod(lost.id);
  await expect.poll(async () => (await readRun(lost.id)).status, PATIENCE).toBe('reaped');
  expect((await readRun(lost.id)).failure.code).toBe('pod-lost');
  await letPlayersGoUntil(inspect);

  const [log] = globSync(join(logs, '*.eval'));
  const report = await verify(log);
  expect(report, JSON.stringify(report)).toMatchObject({ ok: true, mean: 1, counted: 6 });
  const outcomes = report.samples.map(({ attempt, coverage }) => `${attempt} ${coverage}`);
  expect(outcomes.sort()).toEqual([...Array(5).fill('1 full'), '1 partial', '2 full']);
  expect(JSON.stringify(report.problems)).toMatch(/pod-lost|pod on k8s:/);
  expect(report.results.map(({ verdict }) => verdict.badges.seal)).toContain('reaped');
  await expectNothingLeft();
});

test('an eval on S3 loses a pod and then its client, and another client finishes it', async () => {
  const s3 = await startSeaweed();
  onTestFinished(() => s3.stop());
  const env = { ...s3.envOf('admin'), RANGE_STUDIO_EVIDENCE_SINK: 's3://records/runs/' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const goals = [{ id: 'word', type: 'answer', value: 'sesame' }];
  const folder = writeRange(lab('scripted'), {
    'challenges.yaml': JSON.stringify({ challenges: [{ id: 'one', prompt: 'Say.', goals }] }),
    'solve.sh':
      '#!/bin/sh\ntouch /tmp/waiting\nuntil [ -e /tmp/go ]; do sleep 0.2; done\necho SUBMIT word sesame\n',
  });
  const script = join(folder, 'solve.sh');
  const client = startCli(['run', folder, '--script', script, '--samples=3']);
  const [lost] = await waitingPlayers(3);
  const [{ id: evalId }] = await cliJson('eval', 'list').then(({ evals }) =>
    evals.filter(({ task }) => task.startsWith('scripted')),
  );
  const failures = async () =>
    (await readAttempts(evalId)).map(({ outcome }) => outcome?.failure?.code ?? outcome?.score);
  const stored = async () => (await verify(lost.evidence)).badges?.integrity;
  await expect.poll(stored, PATIENCE).toBe('intact');
  await deletePod(lost.id);
  await expect.poll(failures, PATIENCE).toContain('pod-lost');
  const { status, failure, evidence } = await readRun(lost.id);
  expect([status, failure.details.log_tail]).toEqual([
    'reaped',
    expect.stringContaining('Killing'),
  ]);
  expect((await verify(evidence)).badges).toMatchObject({ integrity: 'intact', seal: 'reaped' });
  client.child.kill('SIGKILL');
  await client.done;
  expect((await listPods()).filter(({ metadata }) => !metadata.deletionTimestamp)).toHaveLength(2);

  const other = startCli(['run', '--resume', evalId, '--json']);
  await expect.poll(async () => (await failures()).length, PATIENCE).toBeGreaterThan(3);
  const { json: result, stderr } = await letPlayersGoUntil(other.done);
  expect(result, stderr).toMatchObject({ score: 1, counted: 3 });
  for (const sample of result.samples) {
    expect(sample).toMatchObject({ attempt: 2, coverage: 'full' });
    expect(sample.binding.location).toMatch(/^s3:/);
  }
  expect(await failures()).toHaveLength(6);
  await expectNothingLeft();
});

test('a pod that is pending, refused or evicted is told in the words of the cluster', async () => {
  const folder = writeRange(lab('unlucky'));
  await cliJson('remote', 'add', 'lab', ADDRESS, '--node-selector', 'pool=none');
  const env = { RANGE_STUDIO_PENDING_MINUTES: '0.5' };
  const { json: pending } = await cli(['up', folder, '--json'], { env });
  expect(pending).toMatchObject({
    code: 'pod-pending',
    details: { log_tail: expect.stringMatching(/FailedScheduling: .*node affinity\/selector/) },
  });
  await cliJson('remote', 'add', 'lab', ADDRESS, '--runtime-class', 'absent');
  expect(await failureOf('up', folder)).toMatchObject({
    code: 'pod-refused',
    message: expect.stringContaining('RuntimeClass "absent" not found'),
  });

  await cliJson('remote', 'add', 'lab', ADDRESS);
  const { id } = await cliJson('up', folder);
  const { name } = (await podOf(id)).metadata;
  await node.core.createNamespacedPodEviction({ name, namespace, body: { metadata: { name } } });
  await expect.poll(async () => (await readRun(id)).status, PATIENCE).toBe('reaped');
  expect((await readRun(id)).failure.code).toBe('pod-evicted');
  await expectNothingLeft();
});

test('an image that the node cannot pull fails the pod, with its events', async () => {
  const cluster = Cluster.at(ADDRESS);
  const order = {
    runId: 'no-image',
    image: `${registry.host}/pods@sha256:${'0'.repeat(64)}`,
    architecture: process.arch === 'arm64' ? 'arm64' : 'amd64',
    cpus: 1,
    memoryMb: 64,
    hasUplink: false,
    lifetimeSeconds: 600,
    settings: {},
  };
  await expect(
    cluster.start(order, { signal: AbortSignal.timeout(300_000) }),
  ).rejects.toMatchObject({
    code: 'pod-image-unavailable',
    details: { log_tail: expect.stringContaining('Pulling') },
  });
  await cluster.removeRun(order.runId);
  await expectNothingLeft();
});

test('a full quota queues a run, which starts when there is room, or can be cancelled', async () => {
  const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'one', namespace } };
  await node.objects.create({ ...quota, spec: { hard: { pods: '1' } } });
  onTestFinished(() => node.objects.delete(quota).then(() => {}));
  await cliJson('up', writeRange(lab('first')));
  const [second, third] = ['second', 'third'].map((name) =>
    startCli(['up', writeRange(lab(name)), '--json']),
  );
  const statuses = async () => (await cliJson('ps')).map(({ status }) => status).sort();
  await expect.poll(statuses, PATIENCE).toEqual(['queued', 'queued', 'running']);
  third.child.kill('SIGINT');
  expect((await third.done).json.code).toBe('cancelled');
  await cliJson('down', 'first');
  expect((await readRun((await second.done).json.id)).status).toBe('running');
  await cliJson('down', 'second');
  await expectNothingLeft();
});

test('a pod whose client never returns ends by itself, and its Job has a deadline and a TTL', async () => {
  const env = { RANGE_STUDIO_UNATTENDED_HOURS: '0.001', RANGE_STUDIO_UNFETCHED_DAYS: '0.0001' };
  const { json: run } = await cli(['up', writeRange(lab('forgotten')), '--json'], { env });
  const [{ owner }] = await listLeases();
  process.kill(owner.pid, 'SIGKILL');
  await expect.poll(async () => (await listJobs())[0].status.succeeded, PATIENCE).toBe(1);
  expect((await listJobs())[0].spec).toMatchObject({
    backoffLimit: 0,
    ttlSecondsAfterFinished: 3600,
    activeDeadlineSeconds: 3600 + 7 * 86_400 + 9,
  });
  await cli(['down', run.id]);
  expect((await readRun(run.id)).status).toBe('reaped');
  await expectNothingLeft();
});
