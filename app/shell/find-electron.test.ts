import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFile, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { Agent, createServer, get } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter } from '@zip.js/zip.js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listFolder } from '../../core/base/files.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { sha256 } from '../../core/base/sha256.ts';
import { transferPath } from '../../core/base/state-paths.ts';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { findElectron } from './find-electron.ts';

const program = randomBytes(90_000);
const zip = new ZipWriter(new Uint8ArrayWriter(), { level: 0 });
await zip.add('electron', new Uint8ArrayReader(program));
const archive = Buffer.from(await zip.close());

async function serve(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

/** Electron's real installer, and a mirror that gives each request to `answer` with where it starts. */
async function setUp(answer, { honoursRanges = true, served = () => archive } = {}) {
  const name = `electron-v40.0.0-linux-${process.arch}.zip`;
  const packageFolder = await scratchWith({
    'package.json': '{"version":"40.0.0"}',
    'checksums.json': JSON.stringify({ [name]: sha256(archive) }),
  });
  const installer = join(packageFolder, 'install.js');
  await copyFile(shippedPath('node_modules', 'electron', 'install.js'), installer);
  await symlink(shippedPath('node_modules'), join(packageFolder, 'node_modules'));
  const starts: number[] = [];
  const mirror = await serve((request, response) => {
    if (request.url !== '/stored') return response.writeHead(302, { location: '/stored' }).end();
    const start = honoursRanges ? Number(/\d+/.exec(request.headers.range ?? '0')) : 0;
    starts.push(start);
    const rest = served().subarray(start);
    response.writeHead(start > 0 ? 206 : 200, { 'content-length': rest.length });
    answer(response, rest, starts.length);
  });
  const env = {
    ELECTRON_MIRROR: `${mirror.url}/`,
    electron_config_cache: join(packageFolder, 'cache'),
  };
  // This one outranks every other way to name a mirror, so the machine's settings do not count.
  vi.stubEnv('npm_config_electron_mirror', env.ELECTRON_MIRROR);
  const find = (more = {}) => findElectron({ env: { ...env, ...more }, packageFolder });
  const isWhole = async (more = {}) => (await readFile(await find(more))).equals(program);
  return { find, isWhole, starts, installer, mirror };
}

const whole = (response, rest) => response.end(rest);

async function partial() {
  const [name] = await listFolder(transferPath());
  return name && (await stat(transferPath(name))).size;
}

/** `fetch` drops what is unread at a cut, so the cut waits until the file has this size. */
async function cutAt(size, response, rest) {
  response.write(rest.subarray(0, 30_000));
  await vi.waitUntil(async () => (await partial()) === size, { timeout: 60_000 });
  response.socket.end();
}

describe.runIf(process.platform === 'linux')('the download', () => {
  test('goes on where each cut connection stopped', async () => {
    const { isWhole, starts } = await setUp((response, rest, count) =>
      count < 3 ? cutAt(count * 30_000, response, rest) : response.end(rest),
    );
    expect(await isWhole()).toBe(true);
    expect(starts).toEqual([0, 30_000, 60_000]);
  });

  test('starts afresh on a server that cannot resume', async () => {
    const cutOnce = (response, rest, count) =>
      count < 2 ? cutAt(30_000, response, rest) : response.end(rest);
    expect(await (await setUp(cutOnce, { honoursRanges: false })).isWhole()).toBe(true);
  });

  test('has no limit but on silence, and the next start resumes it', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const asked = [];
    const { find, isWhole, starts } = await setUp((response, rest, count) =>
      count < 3 ? asked.push(response) : response.end(rest),
    );
    const failed = find().catch((error) => error);
    await expect.poll(() => asked.length).toBe(1);
    // Four minutes in all, which is twice the limit.
    for (const end of [10, 20, 30, 40]) {
      asked[0].write(archive.subarray(end - 10, end));
      await expect.poll(partial).toBe(end);
      vi.advanceTimersByTime(60_000);
    }
    expect(asked).toHaveLength(1);
    vi.advanceTimersByTime(120_000);
    await expect.poll(() => asked.length).toBe(2);
    vi.advanceTimersByTime(120_000);
    expect(await failed).toMatchObject({
      code: 'electron-unavailable',
      message: expect.stringContaining('nothing came for 120 s'),
    });
    vi.useRealTimers();
    expect(await isWhole()).toBe(true);
    expect(starts).toEqual([0, 40, 40]);
  });

  test('refuses other bytes, and keeps none of them', async () => {
    const served = vi.fn(() => archive).mockReturnValueOnce(Buffer.from('not Electron'));
    const { find, isWhole, starts } = await setUp(whole, { served });
    await expect(find()).rejects.toThrow(/checksum/);
    expect(await isWhole()).toBe(true);
    expect(starts).toEqual([0, 0]);
  });

  test('refuses an archive of more than 1 GiB', async () => {
    const served = () => ({ subarray: () => ({ length: 2 ** 30 + 1 }) });
    const { find } = await setUp((response) => response.write('PK'), { served });
    await expect(find()).rejects.toThrow(/larger than 1 GiB/);
    expect(await listFolder(transferPath())).toEqual([]);
  });

  test.for([
    [true, 'HTTP_PROXY', {}],
    [true, 'npm_config_proxy', {}],
    [false, 'http_proxy', { NO_PROXY: '127.0.0.1' }],
  ])('goes through a proxy (%s) that %s names, with %j', async ([isUsed, name, more]) => {
    const { isWhole, mirror } = await setUp(whole);
    const { port } = mirror.server.address();
    let calls = 0;
    const proxy = await serve((request, response) => {
      calls += 1;
      const path = new URL(request.url).pathname;
      get({ host: '127.0.0.1', port, path, agent: new Agent() }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
    });
    proxy.server.on('connect', (_, near) => {
      calls += 1;
      near.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(near, connect(port, '127.0.0.1'), near, () => {});
    });
    expect(await isWhole({ [name]: proxy.url, ...more })).toBe(true);
    expect(calls > 0).toBe(isUsed);
  });

  test.for([
    ['throw new TypeError("disk full")', /unpacked: TypeError: disk full/],
    [';', /left nothing/],
  ])('says so when the installer is `%s`', async ([text, message]) => {
    const { find, installer } = await setUp(whole);
    await writeFile(installer, text);
    await expect(find()).rejects.toThrow(message);
  });
});
