import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { verifyLocation } from '../../core/analysis/review/review.ts';
import { identify, isAlive } from '../../core/base/processes.ts';
import { sha256 } from '../../core/base/sha256.ts';
import { runPath, stateFolder } from '../../core/base/state-paths.ts';
import { LABEL } from '../../core/runtime/docker/engine/labels.ts';
import { targetOf } from '../../core/runtime/docker/helpers/wiring-helper.ts';
import { findImage } from '../../core/runtime/docker/images/find-image.ts';
import { listLeases } from '../../core/runtime/lease.ts';
import { listRuns } from '../../core/runtime/run-store.ts';
import {
  boot,
  cli,
  cliJson,
  engine,
  home,
  host,
  lab,
  leftovers,
  startCli,
  writeRange,
} from '../testing/harness.ts';
import { chunksOf } from '../testing/records.ts';

const PATIENT = { timeout: 60_000, interval: 5 };
const networks = [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated', dhcp: true }];

async function killOwner(pid) {
  const owner = identify(pid);
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => isAlive(owner), PATIENT).toBe(false);
}

async function expectNothingLeft() {
  expect([await leftovers(), await listLeases()]).toEqual([[], []]);
}

test('up, ps and down: a second copy needs a name, and down is repeatable', async () => {
  const folder = writeRange(lab('cycle'));
  const { project, evidence } = await cliJson('up', '--from-spec', folder);
  expect(project).toMatch(/^ir-cycle-[0-9a-f]{12}$/);
  expect(await cli(['up', folder, '--json'])).toMatchObject({
    status: 1,
    json: { code: 'already-running' },
  });
  await cliJson('up', folder, '--project', 'second');
  const running = await cliJson('ps');
  expect(running.map((row) => row.project).sort()).toEqual([project, 'second']);

  expect((await cli(['exec', folder, 'attacker', '--', 'sh', '-c', 'exit 7'])).status).toBe(7);

  const { binding } = await cliJson('down', 'cycle');
  expect(binding.location).toBe(evidence);
  expect(await cliJson('down', 'cycle')).toMatchObject({ binding: null });
  const { badges } = await verifyLocation(evidence, { expectSeals: binding.seals });
  expect(badges).toMatchObject({ integrity: 'intact', seal: 'complete', anchor: 'anchored' });
  expect((await cliJson('down', project)).binding).toEqual(binding);
  expect((await cliJson('down', '--all')).map((row) => row.project)).toEqual(['second']);
  await expectNothingLeft();
  expect(await cliJson('ps')).toEqual([]);
  expect(await cliJson('ps', '--all')).toContainEqual(
    expect.objectContaining({ project, evidence, status: 'finished', owner_pid: null }),
  );
  await expect
    .poll(() => running.some(({ owner_pid }) => existsSync(`/proc/${owner_pid}/cwd`)), PATIENT)
    .toBe(false);
});

test("a dead owner's range stops with no sweep, and its record keeps its tail", async () => {
  const folder = writeRange(lab('orphaned', { networks }));
  const [dead, stalled] = await Promise.all(
    ['dead', 'stalled'].map((project) => cliJson('up', folder, '--project', project)),
  );
  const running = async (project: string) =>
    (
      await engine.docker.listContainers({ filters: { label: [`${LABEL.project}=${project}`] } })
    ).map(({ Labels }) => Labels[LABEL.role]);
  const before = await running('stalled');
  // It began as the wiring helper, and has kept only CAP_KILL.
  const label = [`${LABEL.project}=dead`, `${LABEL.role}=warden`];
  const [warden] = await engine.docker.listContainers({ filters: { label } });
  const { pid } = await targetOf(engine.docker.getContainer(warden.Id));
  expect(readFileSync(`/proc/${pid}/status`, 'utf8')).toMatch(
    /CapInh:\t0+(20)?\nCapPrm:\t0+20\nCapEff:\t0+20\nCapBnd:\t0+20\n.*NoNewPrivs:\t1/s,
  );
  expect(readFileSync(`/proc/${pid}/mounts`, 'utf8')).toContain(' /proc/sys proc ro,');
  process.kill(stalled.owner_pid, 'SIGSTOP');
  await cli(['exec', 'dead', 'box', '--', '/bin/true', 'last words']);
  const journal = runPath(
    (await listLeases()).find((one) => one.project === 'dead').id,
    'entries.jsonl',
  );
  const isStored = () => {
    const chunks = chunksOf(dead.evidence, 'driver', 'exec/box');
    const chunk = chunks.find((bytes) => bytes.includes('"/bin/true", "last words"'));
    return chunk && readFileSync(journal, 'utf8').includes(sha256(chunk));
  };
  await expect.poll(isStored, PATIENT).toBe(true);
  await killOwner(dead.owner_pid);
  await expect.poll(() => running('dead'), { timeout: 20_000, interval: 100 }).toEqual([]);
  expect(await running('stalled')).toEqual(before);
  process.kill(stalled.owner_pid, 'SIGCONT');
  expect((await cli(['exec', 'stalled', 'box', '--', 'true'])).status).toBe(0);

  await cliJson('down', '--all');
  const { badges, unreferenced } = await verifyLocation(dead.evidence);
  expect(badges).toMatchObject({ integrity: 'intact', seal: 'reaped' });
  const strays = unreferenced.map((key) => readFileSync(join(dead.evidence, key), 'utf8'));
  expect(strays.join()).not.toContain('"/bin/true", "last words"');
  await expectNothingLeft();
});

test.each([
  ['engine', 'ok'],
  ['range-container', 'start'],
  ['capture-start', 'start'],
  ['wiring', 'start'],
  ['guest-boot', 'start'],
  ['ready', 'ok'],
])('kill -9 of the owner at %s, then reaper, leaves nothing behind', async (stage, status) => {
  const folder = writeRange(lab('killed', { networks }));
  const up = startCli(['up', folder]);
  await expect.poll(listLeases, PATIENT).toHaveLength(1);
  const [{ id, owner, socket }] = await listLeases();
  const log = runPath(id, 'stages.jsonl');
  await expect
    .poll(() => existsSync(log) && readFileSync(log, 'utf8'), PATIENT)
    .toMatch(`"stage":"${stage}","status":"${status}"`);
  await killOwner(owner.pid);
  await up.done;
  rmSync(folder, { recursive: true });

  const { reaped } = await cliJson('reaper');
  await expectNothingLeft();
  expect(existsSync(socket)).toBe(false);
  expect((await listRuns()).find((run) => run.id === id).status).toBe('reaped');
  if (stage !== 'guest-boot' && stage !== 'ready') return;
  const { location, seals } = reaped[0].binding;
  expect((await verifyLocation(location, { expectSeals: seals })).badges).toMatchObject({
    integrity: 'intact',
    seal: 'reaped',
  });
});

test.each(['SIGKILL', 'SIGINT'])(
  '%s to `up` itself takes the half-made range with it',
  async (signal) => {
    const up = startCli([
      'up',
      writeRange(lab('interrupted', { hosts: [host('box', 'lab', { image: 'debian' })] })),
      '--json',
    ]);
    await up.reaches(/engine/);
    up.child.kill(signal);
    const { json } = await up.done;
    if (signal === 'SIGINT') expect(json.code).toBe('cancelled');
    else await cliJson('reaper');
    await expectNothingLeft();
  },
);

test('teardown needs no file, and touches nothing unlabelled', async () => {
  const Image = (await findImage(engine, 'tools')).id;
  const bystander = await engine.docker.createContainer({ Image, NetworkDisabled: true });
  onTestFinished(() => bystander.remove().then(() => {}));
  const { project, owner_pid } = await cliJson('up', writeRange(lab('forgotten')));
  await killOwner(owner_pid);
  rmSync((await listLeases())[0].socket);
  rmSync(stateFolder(), { recursive: true });
  const { checks } = await cliJson('doctor');
  expect(checks).toContainEqual(
    expect.objectContaining({
      name: 'abandoned runs',
      detail: project,
      fix: 'range-studio reaper',
    }),
  );
  await cliJson('down', project);
  await expectNothingLeft();
  expect((await bystander.inspect()).Id).toBe(bystander.id);
});

test('a lease that expires is reaped, and its owner then stops without harming the record', async () => {
  const { json } = await cli(['up', writeRange(lab('frozen')), '--json'], {
    env: { INSPECT_RANGES_LEASE_TTL_S: '3' },
  });
  const owner = identify(json.owner_pid);
  process.kill(owner.pid, 'SIGSTOP');
  await expect.poll(async () => (await listLeases())[0].abandoned, PATIENT).toBe(true);
  const [{ binding }] = (await cliJson('reaper')).reaped;
  await expectNothingLeft();
  process.kill(owner.pid, 'SIGCONT');
  await expect.poll(() => isAlive(owner), { timeout: 120_000 }).toBe(false);
  expect(
    (await verifyLocation(binding.location, { expectSeals: binding.seals })).badges,
  ).toMatchObject({ integrity: 'intact', seal: 'reaped' });
});

test('runs queue for memory, and one larger than the engine is refused', async () => {
  const folder = writeRange(lab('queued'));
  expect(
    (await cli(['up', folder, '--json'], { env: { RANGE_STUDIO_MEMORY_MB: '100' } })).json.code,
  ).toBe('range-too-large');
  // Other tests' runs share the engine, so the limit is set far above theirs and nearly filled.
  const big = writeRange(
    lab('big', { hosts: [host('box', 'lab', { resources: { cpus: 1, memory_mb: 500_000 } })] }),
  );
  const env = { RANGE_STUDIO_MEMORY_MB: '900000' };
  expect((await cli(['up', big, '--project', 'first'], { env })).status).toBe(0);
  const second = startCli(['up', big, '--project', 'second'], { env });
  await second.reaches(/queue/);
  expect((await cliJson('ps')).find(({ project }) => project === 'second').status).toBe('queued');
  await cliJson('down', 'first');
  expect((await second.done).status).toBe(0);
  await cliJson('down', 'second');
});

test('a rendered bundle boots without its source, and not once it is changed', async () => {
  const folder = writeRange(lab('bundled'));
  const bundle = join(home, 'bundle');
  await cliJson('render', folder, '-o', bundle);
  expect((await cli(['render', folder, '-o', bundle, '--json'])).json.code).toBe(
    'output-not-empty',
  );
  rmSync(folder, { recursive: true });
  const { project } = await cliJson('up', bundle);
  expect((await cli(['exec', project, 'box', '--', 'hostname'])).stdout).toBe('box\n');
  await cliJson('down', project);
  appendFileSync(join(bundle, 'range.yaml'), '# changed\n');
  expect((await cli(['up', bundle, '--json'])).json.code).toBe('bundle-invalid');
});

test('`reboot` brings a guest back on its network, and `ps` names one that powers off', async () => {
  const { sh } = await boot(lab('rebooted', { hosts: [host('box', 'lab', { image: 'debian' })] }));
  const patiently = { timeout: 60_000, interval: 200 };
  const started = () =>
    sh(
      'box',
      "cut -d' ' -f22 /proc/1/stat; systemctl is-system-running; ping -qc 1 10.9.0.1 >/dev/null && echo wired",
    ).catch(() => '');
  const [first] = (await started()).split('\n');
  await sh('box', 'systemd-run --on-active=0.2 --timer-property=AccuracySec=10ms reboot');
  await expect
    .poll(started, patiently)
    .toMatch(new RegExp(`^(?!${first}\\n)\\d+\\nrunning\\nwired$`));
  await sh('box', 'systemd-run --on-active=0.2 --timer-property=AccuracySec=10ms poweroff');
  await expect.poll(() => cliJson('ps'), patiently).toMatchObject([{ stopped_guests: ['box'] }]);
  const [{ project }] = await cliJson('ps');
  expect((await cli(['reach', '--live', project, '--json'])).json).toMatchObject({
    code: 'guest-exited',
    details: { guest: 'box' },
  });
});

test.each([
  [['sh', '-c', 'echo out of cheese; exit 1'], 'out of cheese'],
  [['/bin/ash'], '/bin/ash: not found'],
])(
  'a guest whose %j dies at boot fails with its console, and nothing is left',
  async (Cmd, words) => {
    const { docker } = engine;
    const donor = await docker.createContainer({
      Image: (await findImage(engine, 'tools')).id,
      Cmd,
      NetworkDisabled: true,
    });
    const { Id } = await donor.commit();
    await donor.remove();
    onTestFinished(() =>
      docker
        .getImage(Id)
        .remove()
        .then(() => {}),
    );
    const { status, json } = await cli([
      'up',
      writeRange(lab('dying')),
      '--image',
      `tools=${Id}`,
      '--json',
    ]);
    expect([status, json.code, json.details.stage]).toEqual([1, 'guest-exited', 'guest-boot']);
    expect(json.details.log_tail).toContain(words);
    await expectNothingLeft();
  },
);

test.each([
  [
    'windows-guest-not-realized',
    { hosts: [host('box', 'lab', { os: { type: 'windows' } })] },
    [],
    {},
  ],
  [
    'invalid-definition',
    { networks: [{ name: 'lab', cidr: 'fd00::/64', mode: 'isolated' }] },
    [],
    {},
  ],
  [
    'range-not-built',
    { hosts: [host('box', 'lab', { provisioning: [{ recipe: 'ssh' }] })] },
    [],
    {},
  ],
  ['image-not-in-cache', {}, ['--image', 'tools=absent'], { RANGE_STUDIO_NEVER_PULL: '1' }],
  [
    'image-fetch-failed',
    {},
    ['--image', 'tools=127.0.0.1:1/absent'],
    { RANGE_STUDIO_NEVER_PULL: '' },
  ],
  ['engine-unavailable', {}, [], { DOCKER_HOST: `unix://${home}/no.sock` }],
])('`up` refuses with %s, a hint and no stack trace', async (code, changes, flags, env) => {
  const { status, stderr } = await cli(['up', writeRange(lab('refused', changes)), ...flags], {
    env,
  });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(new RegExp(`error \\[${code}\\]: .+\\nhint: .+\\n$`)),
  ]);
  await expectNothingLeft();
});

test('doctor passes here, and gives a fix when the engine is missing', async () => {
  const { ok, checks } = await cliJson('doctor');
  expect([ok, checks.filter(({ group }) => group === 'kernel').length]).toEqual([true, 7]);
  expect(checks).toContainEqual(expect.objectContaining({ name: 'exec witness', status: 'ok' }));
  const env = { DOCKER_HOST: `unix://${home}/no.sock` };
  expect((await cli(['doctor'], { env })).status).toBe(1);
  expect(await cli(['doctor', '--fix-script'], { env })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('\nunset DOCKER_HOST'),
  });
});
