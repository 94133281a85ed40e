import { cpSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  boot,
  cli,
  cliJson,
  engine,
  home,
  host,
  imageStore,
  lab,
  leftovers,
  recipe,
  writeRange,
} from '../../app/testing/harness.ts';
import { ask, standInOutside } from '../runtime/docker/testing/outside.ts';
import { listRuns } from '../runtime/run-store.ts';
import { listBuiltImages } from './built-images.ts';

const note = recipe('note', '"$IR_EXEC" -- sh -c \'printf %s "$0" >>/note\' "$text"', { text: {} });
const noting = (name, ...texts) =>
  host(name, 'lab', { provisioning: texts.map((text) => ({ recipe: 'note', vars: { text } })) });

test('an edit rebuilds exactly the guests that it touches, and undoing it builds nothing', async () => {
  const spec = (second) =>
    lab('incremental', { hosts: [noting('one', 'a', 'b'), noting('two', second)] });
  const folder = writeRange(spec('first'), note);
  const build = (...flags) => cliJson('build', folder, ...flags);
  expect(await build()).toMatchObject({ cached: false, rebuilt: ['one', 'two'], reused: [] });
  const jobs = (await listRuns()).length;
  expect(await build()).toMatchObject({ cached: true, rebuilt: [], reused: ['one', 'two'] });
  expect(await listRuns()).toHaveLength(jobs);

  writeRange(spec('second'), note, folder);
  expect((await cli(['up', folder, '--json'])).json.code).toBe('range-not-built');
  expect(await build()).toMatchObject({ cached: false, rebuilt: ['two'], reused: ['one'] });
  writeRange(spec('first'), note, folder);
  expect(await build()).toMatchObject({ cached: true });
  expect(await build('--reverify')).toMatchObject({
    cached: false,
    rebuilt: [],
    reused: ['one', 'two'],
  });
  const { sh, job } = await boot(folder);
  expect([await sh('one', 'cat /note'), await sh('two', 'cat /note')]).toEqual(['ab', 'first']);

  const bundle = join(home, 'bundle');
  await cliJson('render', folder, '-o', bundle);

  // Two builds on, the first is collected, except for what a bundle or the running range boots from.
  const changed = { ...note, 'recipes/note/extra': '' };
  writeRange(spec('first'), changed, folder);
  expect((await cli(['plan', folder, '--json'])).json.message).toContain(
    'recipes, activities or image of "one" changed',
  );
  expect(await build()).toMatchObject({ rebuilt: ['one', 'two'] });
  writeRange(spec('third'), changed, folder);
  const { manifest } = await build();
  expect(JSON.parse(readFileSync(manifest, 'utf8')).guests.two).toMatchObject({
    base: { name: 'tools' },
    recipes: [{ name: 'note', version: '1' }],
  });
  const unreferenced = async () =>
    (await listBuiltImages(imageStore, 'incremental')).filter(({ reclaimable }) => reclaimable);
  expect(await unreferenced()).toEqual([]);
  renameSync(bundle, `${bundle}-moved`);
  expect(await unreferenced()).toEqual([]);
  await cliJson('images', 'release', bundle);
  expect(await unreferenced()).toHaveLength(2);
  await job.stop();
  expect(
    (await cliJson('images', 'prune')).images.filter(({ kind }) => kind === 'built'),
  ).toHaveLength(2);
  expect(await unreferenced()).toHaveLength(2);
  await cliJson('images', 'prune', '--yes');
  expect([
    (await unreferenced()).length,
    (await listBuiltImages(imageStore, 'incremental')).length,
  ]).toEqual([0, 3]);
  expect(await build()).toMatchObject({ cached: true });
});

test('a recipe gets the whole contract', async () => {
  const script = `
    status() { "$@" >/dev/null 2>&1; echo $?; }
    {
      echo "$IR_GUEST $IR_RECIPE $IR_EXEC_BUDGET_MS $IR_GUEST_CIDS $IR_GUEST_OS $IR_GUEST_SOCKETS $IR_HOST_DEFENSE \${IR_ACTIVE_DIRECTORY-unset}"
      echo "$flag $count $fallback \${PWD##*/}"
      status "$IR_EXEC" -- sh -c 'exit 42'
      status "$IR_EXEC" --budget-ms 200 -- sleep 30
      status "$IR_EXEC" --user zed -- true
      status "$IR_EXEC"
      status "$IR_EXEC" --bogus -- true
      status "$IR_EXEC" --script job.sh -- true
      status "$IR_EXEC" --user nobody --script job.sh
      status "$IR_PUSH" absent /x
      status "$IR_PUSH" job.sh /proc/x
      "$IR_EXEC" --user nobody --cwd /usr -- sh -c 'echo $(id -un) $PWD; echo hidden >&2' 2>/dev/null
      "$IR_EXEC" --script job.sh
      "$IR_EXEC" -- yes | head -n 1
      "$IR_PUSH" job.sh '/deep/er/a b' --mode 750
      "$IR_EXEC" -- stat -c '%a %U' '/deep/er/a b'
      "$IR_EXEC" -- ls -A /tmp
    } >"$report"`;
  const inputs = { flag: {}, count: {}, report: {}, IR_GUEST: {}, fallback: { default: false } };
  const report = join(home, 'report');
  const vars = { flag: true, count: 12, report, IR_GUEST: 'attacker' };
  const box = host('box', 'lab', {
    defense: { firewall: true },
    provisioning: [{ recipe: 'probe', version: '1', vars }],
  });
  await cliJson(
    'build',
    writeRange(lab('contract', { hosts: [box] }), {
      ...recipe('probe', script, inputs),
      'recipes/probe/job.sh': 'echo script ran',
    }),
  );
  expect(readFileSync(report, 'utf8').trim().split('\n')).toEqual([
    'box probe 600000 {"box":3,"attacker":4} {"box":"linux","attacker":"linux"} {} {"firewall":true} unset',
    'true 12 false probe',
    ...['42', '124', '125', '2', '2', '2', '2', '2', '125'],
    ...['nobody /usr', 'script ran', 'y', '750 root'],
  ]);
});

test('guests are provisioned side by side, from a shared recipe cache', async () => {
  // Each waits for the other, so they finish only if both run at once.
  const meet = recipe(
    'meet',
    `touch "${home}/$IR_GUEST"; until [ -e "${home}/one" ] && [ -e "${home}/two" ]; do sleep 0.05; done`,
  );
  const hosts = ['one', 'two'].map((name) =>
    host(name, 'lab', { provisioning: [{ recipe: 'meet' }] }),
  );
  const cache = join(home, 'shared-recipes');
  mkdirSync(cache);
  cpSync(join(writeRange(lab('donor'), meet), 'recipes'), cache, { recursive: true });
  const result = await cliJson(
    'build',
    writeRange(lab('parallel', { hosts })),
    '--recipe-budget',
    '60',
    '--recipe-cache',
    cache,
  );
  expect(result.rebuilt).toEqual(['one', 'two']);
});

test('a build fetches from outside, on both kinds of network, and the built range cannot', async () => {
  const outside = await standInOutside('10.213');
  // The resolver and the mirror are both private, and only the mirror's one port is named.
  vi.stubEnv('RANGE_STUDIO_BUILD_ALLOW', `${outside.first}:tcp/80`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const fetch = recipe(
    'fetch',
    `"$IR_EXEC" -- busybox wget -qO /fetched http://mirror.test/file &&
    ! "$IR_EXEC" -- sh -c '${ask(outside.first, 7)}'`,
  );
  const offline = recipe('offline', `! "$IR_EXEC" -- sh -c '${ask(outside.first, 7)}'`);
  const provisioning = [{ recipe: 'fetch' }];
  const networks = ['lab', 'near', 'far'].map((name, index) => ({
    name,
    cidr: `10.9.${index}.0/24`,
    mode: 'isolated',
  }));
  const router = {
    name: 'r',
    image: 'tools',
    interfaces: [{ network: 'near' }, { network: 'far' }],
    provisioning: [{ recipe: 'offline' }],
  };
  const hosts = [host('box', 'lab', { provisioning }), host('deep', 'far', { provisioning })];
  const spec = lab('fetching', {
    networks,
    routers: [router],
    hosts,
    attacker: { entry: 'assumed-breach', host: 'box' },
  });
  const folder = writeRange(spec, { ...fetch, ...offline });
  const flags = ['--uplink-network', outside.network, '--build-nameserver', outside.first];

  const unsettled = await cli([
    'build',
    folder,
    ...flags,
    '--settle-probe',
    'absent.test',
    '--settle-timeout',
    '1',
    '--json',
  ]);
  expect(unsettled.json).toMatchObject({ code: 'settle-timeout', details: { stage: 'settle' } });
  await cliJson('build', folder, ...flags, '--settle-probe', 'mirror.test');
  const { sh } = await boot(folder, { uplinkNetwork: outside.network });
  const afterwards = `cat /fetched /etc/resolv.conf | grep .; ls /sys/class/net; ${ask(outside.first, 7)}`;
  expect(await Promise.all([sh('box', afterwards), sh('deep', afterwards)])).toEqual(
    Array(2).fill('from-outside\neth0\nlo'),
  );
});

test('activities are installed and verified, and first run when the built range boots', async () => {
  const scheduled_activity = [
    { script: 'once.sh', schedule: '@boot' },
    { script: 'sub/tick.sh', schedule: 'every 1s', user: 'agent' },
  ];
  const box = host('box', 'lab', {
    image: 'debian',
    resources: { cpus: 1, memory_mb: 128 },
    scheduled_activity,
  });
  const files = {
    'activities/once.sh': '\uFEFF#!/bin/sh\r\necho booted >>/once\r\n',
    'activities/sub/tick.sh': 'id -un >>/tmp/ticks',
  };
  const { sh, events } = await boot(writeRange(lab('active', { hosts: [box] }), files), {
    buildFirst: true,
  });
  expect(
    events.filter(({ type }) => type === 'verification').map(({ result }) => result.ok),
  ).toEqual([true, true]);
  await expect
    .poll(() => sh('box', 'cat /once; head -n 2 /tmp/ticks'), { timeout: 60_000 })
    .toBe('booted\nagent\nagent');
});

test('host entries survive a build, and a service that would not is pointed out', async () => {
  const script = `#!/usr/bin/env perl
    exec $ENV{IR_EXEC}, '--', 'sh', '-c', 'echo "10.9.0.99 $0" >>/etc/hosts; systemctl start ssh', $ENV{'host-name'};`;
  const files = {
    ...recipe('entry', '', { 'host-name': { default: 'intranet' } }),
    'recipes/entry/run.sh': script,
  };
  const declared = { provisioning: [{ recipe: 'entry' }], services: [{ name: 'ssh', port: 22 }] };
  const box = host('box', 'lab', {
    image: 'debian',
    resources: { cpus: 1, memory_mb: 128 },
    ...declared,
  });
  const { sh, events } = await boot(writeRange(lab('entries', { hosts: [box] }), files), {
    buildFirst: true,
  });
  expect(await sh('box', 'tail -n 2 /etc/hosts')).toBe('10.9.0.10 box\n10.9.0.99 intranet');
  expect(events.find(({ code }) => code === 'service-not-enabled').message).toContain(
    'systemctl enable ssh.service',
  );
});

test('--keep holds the range for inspection, and captures nothing', async () => {
  const folder = writeRange(lab('kept', { hosts: [noting('box', 'written')] }), note);
  const { project, manifest } = await cliJson('build', folder, '--keep');
  expect((await cli(['exec', project, 'box', '--', 'cat', '/note'])).stdout).toBe('written');
  expect((await cliJson('down', project)).binding.seals).toHaveProperty('host');
  expect([manifest, await listBuiltImages(imageStore, 'kept'), await leftovers()]).toEqual([
    null,
    [],
    [],
  ]);
});

test('a derived image can be named in a definition', async () => {
  const name = `derived-${process.pid}`;
  const folder = writeRange(lab('derived', { hosts: [host('box', 'lab', { image: name })] }), {
    'setup.sh': 'echo derived >/origin\r\n',
  });
  await cliJson('images', 'derive', name, '--from', 'tools', '--script', join(folder, 'setup.sh'));
  const { sh, job } = await boot(folder);
  const origin = await sh('box', 'cat /origin');
  await job.stop();
  await engine.docker.getImage(name).remove();
  expect(origin).toBe('derived');
});
