import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test } from 'vitest';
import {
  cli,
  cliJson,
  home,
  host,
  imageStore,
  lab,
  leftovers,
  recipe,
  startCli,
  writeRange,
} from '../../app/testing/harness.ts';
import { identify, isAlive, isRoot } from '../base/processes.ts';
import { listLeases } from '../runtime/lease.ts';
import { listBuiltImages } from './built-images.ts';
import { buildCache, manifestPath } from './manifest.ts';

const PATIENT = { timeout: 60_000, interval: 10 };
const pidFile = join(home, 'child.pid');

function fragile(script, more = {}) {
  const box = host('box', 'lab', { provisioning: [{ recipe: 'step' }], ...more });
  return writeRange(lab('fragile', { hosts: [box] }), recipe('step', script));
}

const childIsAlive = () => isAlive(identify(Number(readFileSync(pidFile, 'utf8'))));
const state = async () => [
  readFileSync(manifestPath('fragile'), 'utf8'),
  await listBuiltImages(imageStore),
  existsSync(manifestPath('fragile', 'previous')),
];

let good: string;
let before: unknown;
beforeAll(async () => {
  good = fragile('"$IR_EXEC" -- touch /good');
  await cliJson('build', good);
  before = await state();
});

// Whatever went wrong: no new manifest, nothing left, and the earlier build still stands.
afterEach(async () => {
  expect(await state()).toEqual(before);
  expect([await leftovers(), await listLeases()]).toEqual([[], []]);
  expect((await cliJson('build', good)).cached).toBe(true);
});

test.each([
  ['recipe-failed', 'echo about to fail; "$IR_EXEC" -- sh -c "exit 3"', 'about to fail'],
  [
    'recipe-timeout',
    `sleep 600 & echo $! >${pidFile}; echo waiting; "$IR_EXEC" -- sleep 600`,
    'waiting',
  ],
  ['recipe-output-limit', 'yes flood', 'flood'],
  [
    'recipe-left-children',
    `setsid sleep 600 >/dev/null 2>&1 & echo $! >${pidFile}; echo done`,
    'done',
  ],
])('%s names the stage, the guest, the line and the log', async (code, script, lastWords) => {
  const folder = fragile(script);
  const { status, json } = await cli([
    'build',
    folder,
    '--recipe-budget',
    code === 'recipe-timeout' ? '2' : '120',
    '--json',
  ]);
  expect([status, json]).toMatchObject([1, { code, details: { stage: 'recipe', guest: 'box' } }]);
  const { log_tail, log_path, file, line } = json.details;
  expect([log_tail, readFileSync(log_path, 'utf8').slice(0, 100)]).toEqual(
    Array(2).fill(expect.stringContaining(lastWords)),
  );
  expect(readFileSync(file, 'utf8').split('\n')[line - 1]).toContain('recipe: step');
  if (script.includes(pidFile)) expect(childIsAlive()).toBe(false);
});

test.each([
  [{ port: 81 }, 'nothing listens on 81 (open ports: 80)'],
  [{ port: 80, version: '0.9' }, 'Observed: listening on 80, socat 1.'],
  [{ port: 80, package: 'nginx' }, 'nginx is not installed; the listener belongs to socat'],
])('a service declared as %j is not verified', async (declared, observed) => {
  const listen = `"$IR_EXEC" -- sh -c 'setsid socat TCP-LISTEN:80,fork,su=nobody STDOUT >/dev/null 2>&1 & until ss -ltn | grep -q :80; do sleep 0.02; done'`;
  const folder = fragile(listen, { services: [{ name: 'site', ...declared }] });
  const { json } = await cli(['build', folder, '--json'], {
    env: { RANGE_STUDIO_VERIFY_WAIT_S: '0.5' },
  });
  expect(json).toMatchObject({
    code: 'service-not-verified',
    message: expect.stringContaining(observed),
    details: { stage: 'verify', guest: 'box' },
  });
});

test('a full disk fails the build at its manifest', async () => {
  // The cache's files are copied onto a small disk, which only this command sees, and it is filled.
  const copy = join(home, 'small-disk');
  mkdirSync(copy);
  const fill = `mount -t tmpfs -o size=256k tmpfs ${copy} && cp -r "$0"/. ${copy} && mount --bind ${copy} "$0"
    cat /dev/zero >"$0/filler" 2>/dev/null; "$@"; cmp "$0/fragile/manifest.json" ${join(home, 'expected.json')} >&2 && ls "$0/fragile" >&2`;
  const prefix = [
    'unshare',
    ...(isRoot() ? [] : ['--map-root-user']),
    '--mount',
    'sh',
    '-c',
    `cp "$0/fragile/manifest.json" ${join(home, 'expected.json')}; ${fill}`,
    buildCache(),
  ];
  const { json, stderr } = await cli(['build', fragile('true'), '--json'], { prefix });
  expect(json).toMatchObject({ code: 'disk-full', details: { stage: 'manifest' } });
  expect(stderr).toMatch(/\nlock\nmanifest.json\n$/);
});

test.each([
  ['a recipe', /^recipe.*started/m, '"$IR_EXEC" -- sleep 600'],
  // With no init to take the signal, this guest waits out the whole grace period when stopped.
  ['capture', /^capture.*started/m, 'true'],
])('Ctrl-C during %s cancels it', async (_, moment, script) => {
  const build = startCli(['build', fragile(script), '--json']);
  await build.reaches(moment);
  build.child.kill('SIGINT');
  expect(await build.done).toMatchObject({
    status: 1,
    json: { code: 'cancelled', details: { stage: expect.any(String) } },
  });
});

test('a second build of one range is refused, and killing the first takes its recipe along', async () => {
  const folder = fragile(
    `sleep 600 & echo $! >${pidFile}.new; mv ${pidFile}.new ${pidFile}.ready; wait`,
  );
  const first = startCli(['build', folder]);
  await expect.poll(() => existsSync(`${pidFile}.ready`), PATIENT).toBe(true);
  const child = identify(Number(readFileSync(`${pidFile}.ready`, 'utf8')));
  expect((await cli(['build', folder, '--json'])).json).toMatchObject({
    code: 'build-in-progress',
    details: { stage: 'resolve' },
  });
  process.kill((await listLeases())[0].owner.pid, 'SIGKILL');
  expect((await first.done).stderr).toContain('owner-died');
  await expect.poll(() => isAlive(child), PATIENT).toBe(false);
  await cliJson('reaper');
});

test('--keep holds a failed build, with its guest as the recipe left it', async () => {
  const { json } = await cli([
    'build',
    fragile('"$IR_EXEC" -- touch /half-done; exit 1'),
    '--keep',
    '--json',
  ]);
  const { project } = json.details;
  expect((await cli(['exec', project, 'box', '--', 'ls', '/half-done'])).status).toBe(0);
  await cliJson('down', project);
});
