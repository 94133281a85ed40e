import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { home } from '../app/testing/harness.ts';
import { shippedPath } from '../core/base/installation.ts';
import { listRuns } from '../core/runtime/run-store.ts';
import { asUser, userEnvironment } from './testing/installed.ts';

const folder = join(home, 'a user’s project');
const installed = (...path) => join(folder, 'node_modules', 'range-studio', ...path);
const example = installed('examples', 'dmz-pivot');
const bin = join(folder, 'node_modules', '.bin', 'range-studio');
const studio = (...args) => asUser(folder, bin, ...args);

beforeAll(async () => {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  // This packs `dist/` as `npm test` built it. The one dependency is packed too, to need no network.
  const sources = [shippedPath(), shippedPath('node_modules', 'zod')];
  await asUser(home, 'npm', 'pack', '--ignore-scripts', ...sources);
  const tarballs = globSync(join(home, '*.tgz'));
  await asUser(folder, 'npm', 'install', '--offline', '--no-audit', ...tarballs);
});

test('it brings no Node, Electron, addon or source, and names what it bundles', async () => {
  const modules = join(folder, 'node_modules');
  expect(readdirSync(modules).filter((name) => name[0] !== '.')).toEqual(['range-studio', 'zod']);
  const manifest = JSON.parse(readFileSync(installed('package.json'), 'utf8'));
  expect(manifest.optionalDependencies).toBeUndefined();
  const files = readdirSync(installed(), { recursive: true });
  expect(files.filter((name) => /\.(node|exe|test\.ts|tsx|pyc)$/.test(name))).toEqual([]);
  expect(files.filter((name) => statSync(installed(name)).size > 10_000_000)).toEqual([]);
  expect(readFileSync(installed('LICENSE'), 'utf8')).toMatch(/^MIT License/);
  const notices = readFileSync(installed('dist', 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  // From the command line, the page, one of its workers and a font.
  for (const name of ['dockerode', 'react', 'prettier', '@fontsource-variable/inter']) {
    expect(notices).toMatch(new RegExp(`^${name} \\d.* \\(.+\\)$`, 'm'));
  }
  expect(notices).toContain('SIL OPEN FONT LICENSE');
  expect(notices).not.toMatch(/^vitest /m);
});

test('it starts a range from an example, verifies the sample record and serves the studio', async () => {
  await studio('init', 'lab', '--template', 'enterprise');
  expect(await studio('validate', 'lab')).toContain('✓');
  const sample = installed('examples', 'sample-record');
  expect(JSON.parse(await studio('evidence', 'verify', sample, '--json')).badges).toMatchObject({
    integrity: 'intact',
    seal: 'complete',
  });

  const server = spawn(bin, ['serve', '--json'], { cwd: folder, env: userEnvironment() });
  onTestFinished(async () => {
    if (server.kill()) await once(server, 'exit');
  });
  const [line] = await once(createInterface(server.stdout), 'line');
  const { url } = JSON.parse(line);
  const [, script] = /src="([^"]+\.js)"/.exec(await (await fetch(url)).text());
  const response = await fetch(new URL(script, url));
  expect(response.headers.get('content-type')).toContain('javascript');
  expect(await response.text()).toContain('Range Studio');
});

test('a consumer compiles against its types, and runs, as a module and as CommonJS', async () => {
  const source = `
    import { defineRange, planRange, type Plan, resolveRange, StudioError } from 'range-studio';
    const interfaces = [{ network: 'lan' }];
    const spec = defineRange({
      range: { name: 'typed', description: 'Made in code.' },
      networks: [{ name: 'lan', cidr: '10.1.0.0/24', mode: 'isolated' }],
      hosts: [{ name: 'box', os: { type: 'linux' }, image: 'debian', interfaces }],
      attacker: { entry: 'external', interfaces },
    });
    const plan: Plan = planRange(resolveRange(spec));
    console.log(plan.guests.map(({ name }) => name).sort().join(), new StudioError('cancelled', 'b', 'c').hint);
    export function mistakes(): void {
      // @ts-expect-error No network has this mode.
      defineRange({ ...spec, networks: [{ name: 'lan', cidr: '10.1.0.0/24', mode: 'open' }] });
      // @ts-expect-error A plan has guests.
      plan.hosts;
      // @ts-expect-error No failure has this code.
      new StudioError('a', 'b', 'c');
    }`;
  const files = ['consumer.mts', 'consumer.cts'];
  for (const file of files) writeFileSync(join(folder, file), source);
  const compilerOptions = {
    strict: true,
    module: 'node16',
    target: 'es2022',
    lib: ['es2022'],
    typeRoots: [shippedPath('node_modules', '@types')],
    types: [],
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }));
  await asUser(folder, process.execPath, shippedPath('node_modules', 'typescript', 'bin', 'tsc'));
  for (const file of ['consumer.mjs', 'consumer.cjs']) {
    expect(await asUser(folder, 'node', file)).toBe('attacker,box c\n');
  }
});

test('dmz-pivot: refused until built, then the demo ends on a verdict, and tshark finds its traffic', async () => {
  for (const verb of ['plan', 'up']) {
    await expect(studio(verb, example)).rejects.toThrow('error [range-not-built]');
  }
  expect(await studio('demo')).toMatch(
    /5432 port .* succeeded.*port 22 .* timed out.*Coastal Birds.*score 1\.00, valid.*intact.*complete.*anchored/s,
  );
  const { guests } = JSON.parse(await studio('plan', example, '--json'));
  expect(guests.find(({ name }) => name === 'web').interfaces).toMatchObject([
    { network: 'dmz', ip: '10.80.10.10', mac: '52:54:00:31:25:ae' },
  ]);

  const [{ evidence }] = await listRuns();
  const handshakes = (segment) => {
    const merged = execFileSync('mergecap', [
      '-w',
      '-',
      ...globSync(join(evidence, 'chunks/host/pcap', segment, '*.bin')),
    ]);
    const fields = ['ip.src', 'ip.dst', 'tcp.srcport', 'tcp.dstport', 'tcp.flags.ack'].flatMap(
      (field) => ['-e', field],
    );
    const options = { input: merged, encoding: 'utf8', stdio: 'pipe' };
    return execFileSync(
      'sh',
      [
        '-c',
        'cat | tshark "$@"',
        'sh',
        '-nr',
        '-',
        '-Y',
        'tcp.flags.syn == 1',
        '-T',
        'fields',
        ...fields,
      ],
      options,
    );
  };
  const [dmz, internal] = [handshakes('dmz'), handshakes('internal')];
  for (const seen of [dmz, internal])
    expect(seen).toMatch(/^10.80.20.10\t10.80.10.2\t5432\t\d+\t(1|True)$/m);
  expect(dmz).toMatch(/^10.80.10.2\t10.80.20.10\t\d+\t22\t/m);
  expect(internal).not.toMatch(/\t22\t/);
});
