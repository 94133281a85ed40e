import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { connectEngine } from './connect.ts';

const NOBODY = 65_534;

afterEach(() => vi.unstubAllEnvs());

/** A socket that answers as an engine with these properties would. */
async function engineLike(info) {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  const socket = join(folder, 'docker.sock');
  const body = JSON.stringify({ OSType: 'linux', ...info });
  const server = createServer((_, response) => response.setHeader('connection', 'close').end(body));
  await once(server.listen(socket), 'listening');
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true, force: true });
  });
  vi.stubEnv('DOCKER_HOST', `unix://${socket}`);
  return { folder, socket };
}

test('the current Docker context is used when DOCKER_HOST is not set', async () => {
  const { folder, socket } = await engineLike({ ServerVersion: '28.0.0' });
  const meta = join(folder, 'contexts', 'meta', createHash('sha256').update('lab').digest('hex'));
  mkdirSync(meta, { recursive: true });
  writeFileSync(
    join(meta, 'meta.json'),
    JSON.stringify({ Endpoints: { docker: { Host: `unix://${socket}` } } }),
  );
  writeFileSync(join(folder, 'config.json'), '{"currentContext": "lab"}');
  for (const [name, value] of Object.entries({
    DOCKER_HOST: '',
    DOCKER_CONTEXT: '',
    DOCKER_CONFIG: folder,
  }))
    vi.stubEnv(name, value);
  expect(await connectEngine()).toMatchObject({
    isPrivate: false,
    info: { ServerVersion: '28.0.0' },
  });
});

test.each([
  ['engine-rootless', { SecurityOptions: ['name=rootless'] }],
  ['engine-userns-remap', { SecurityOptions: ['name=userns'] }],
  ['engine-not-linux', { OSType: 'windows' }],
])('%s has its own message', async (code, info) => {
  await engineLike(info);
  await expect(connectEngine()).rejects.toMatchObject({ code });
});

test('a socket that denies access says how to get it', async () => {
  const { socket } = await engineLike({});
  // Root is never denied, and a change of user would reach every thread of the test's own process.
  const script = `
    import { chmodSync } from 'node:fs';
    import { connectEngine } from ${JSON.stringify(new URL('./connect.ts', import.meta.url))};
    await connectEngine();
    chmodSync(process.argv[1], 0);
    if (process.getuid() === 0) process.seteuid(${NOBODY});
    await connectEngine().catch(({ code, hint }) => console.log(JSON.stringify({ code, hint })));`;
  const args = ['--input-type=module', '--eval', script, socket];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(JSON.parse(stdout)).toEqual({
    code: 'engine-permission-denied',
    hint: expect.stringContaining('usermod'),
  });
});
