import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import {
  afterEach,
  beforeAll,
  beforeEach,
  describe,
  expect,
  onTestFinished,
  test,
  vi,
} from 'vitest';
import { findProgram } from '../base/processes.ts';
import { transferPath } from '../base/state-paths.ts';
import { startRelay } from '../runtime/remote/testing/loopback.ts';
import { findByReference, findForSpec } from './find-published.ts';
import { openStore, searchList } from './location.ts';
import { mirrorBuilds } from './mirror.ts';
import { hexOf } from './oci.ts';
import { publishMadeUp } from './testing/made-up-build.ts';
import { BASIC, hasRegistry, LOGIN, startRegistry } from './testing/registry.ts';
import { stagedPath } from './transfer.ts';

let home: string;
const at = (...names) => join(home, ...names);
const blobIn = (folder, { digest }) => at(folder, 'blobs', 'sha256', hexOf(digest));
const listedIn = (folder) => JSON.parse(readFileSync(at(folder, 'index.json'), 'utf8')).manifests;
const refusal = (work) =>
  work.then(
    () => 'accepted',
    (error) => error.code ?? error,
  );
const dockerConfig = (config) =>
  writeFileSync(at('config.json'), `\uFEFF${JSON.stringify(config)}`);

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  vi.stubEnv('RANGE_STUDIO_HOME', home).stubEnv('DOCKER_CONFIG', home);
  return () => rmSync(home, { recursive: true });
});
afterEach(() => vi.unstubAllEnvs());

async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

describe('folders', () => {
  test('mirror copies one range or all, keeps references, and skips what is there', async () => {
    const one = await publishMadeUp(at('a'), { range: 'one' });
    const two = await publishMadeUp(at('a'), { range: 'one.two' });
    const places = { from: at('a'), to: at('b') };
    expect(await mirrorBuilds({ ...places, what: 'one' })).toMatchObject({
      references: [one.reference],
      transferred: 5,
      skipped: 0,
    });
    // The two share their recipe.
    expect(await mirrorBuilds(places)).toMatchObject({
      references: [one.reference, two.reference],
      transferred: 4,
      skipped: 6,
    });
    expect((await findByReference([openStore(at('b'))], two.reference)).range).toBe('one.two');
    expect(readdirSync(transferPath('blobs'))).toEqual([]);
    expect(await refusal(mirrorBuilds({ ...places, what: 'three' }))).toBe('build-not-published');
  });

  test.each([
    ['layer', (bytes) => Buffer.from(bytes).fill(7, 20, 21)],
    ['layer', (bytes) => bytes.subarray(0, 30)],
    ['layer', (bytes) => Buffer.concat([bytes, Buffer.alloc(1e6)])],
    ['index', (bytes) => Buffer.concat([bytes, Buffer.from(' ')])],
  ])('an altered %s is not copied, and the build is not listed', async (part, alter) => {
    const build = await publishMadeUp(at('a'));
    writeFileSync(blobIn('a', build[part]), alter(build[part].bytes));
    expect(await refusal(mirrorBuilds({ from: at('a'), to: at('b') }))).toBe('digest-mismatch');
    expect(existsSync(blobIn('b', build[part]))).toBe(false);
    expect(existsSync(at('b')) ? listedIn('b') : []).toEqual([]);
  });

  test('a damaged copy is mended, and what other tools keep in the folder stays', async () => {
    const { layer } = await publishMadeUp(at('a'));
    cpSync(at('a'), at('b'), { recursive: true });
    const foreign = { digest: 'sha512:ab', size: 1, platform: { os: 'linux' } };
    writeFileSync(
      at('b', 'index.json'),
      JSON.stringify({ schemaVersion: 2, manifests: [foreign] }),
    );
    writeFileSync(blobIn('b', layer), Buffer.alloc(layer.size));
    expect((await mirrorBuilds({ from: at('a'), to: at('b') })).transferred).toBe(1);
    expect(readFileSync(blobIn('b', layer))).toEqual(layer.bytes);
    expect(listedIn('b')).toMatchObject([foreign, {}]);
  });

  test("a folder of the user's own files is not written to", async () => {
    await publishMadeUp(at('a'));
    mkdirSync(at('documents'));
    writeFileSync(at('documents', 'index.json'), 'mine');
    expect(await refusal(mirrorBuilds({ from: at('a'), to: at('documents') }))).toBe(
      'layout-invalid',
    );
    expect(readdirSync(at('documents'))).toEqual(['index.json']);
  });

  test('the first match of the search list wins, and a broken entry ends the search', async () => {
    const wanted = { range: 'r', spec_hash: 'a'.repeat(64), architecture: 'amd64' };
    const other = await publishMadeUp(at('a'), { ...wanted, spec_hash: 'b'.repeat(64) });
    const first = await publishMadeUp(at('b'), wanted);
    await publishMadeUp(at('c'), { ...wanted, content: Buffer.from('later') });
    const find = (...folders) => {
      vi.stubEnv('INSPECT_RANGES_REGISTRY', folders.map((name) => at(name)).join(', '));
      return findForSpec(searchList(undefined), wanted);
    };
    expect((await find('a', 'b', 'c')).reference).toBe(first.reference);
    expect(await refusal(find('missing', 'b'))).toBe('layout-invalid');
    await expect(find('a')).rejects.toMatchObject({
      code: 'no-build-for-spec',
      details: { nearest: other.reference },
    });
  });

  test.each([
    'builds',
    'out/builds',
    'r.example',
    'r.example/Team',
    'r.example/a:v1',
    'r.example/../a',
    'ftp://r.example/a',
    'me:hunter2@r.example/a',
    'r.example:99999/a',
  ])('%s is no location', (location) => {
    expect(() => openStore(location)).toThrow(
      expect.objectContaining({
        code: 'location-invalid',
        message: expect.not.stringContaining('hunter2'),
      }),
    );
  });
});

describe.runIf(hasRegistry)('registries', () => {
  const registries = {};
  const repository = (auth) =>
    `http://${registries[auth].host}/team/${randomBytes(4).toString('hex')}`;
  beforeAll(async () => {
    for (const auth of ['none', 'basic', 'bearer'])
      registries[auth] = await startRegistry({ auth });
    return () => Promise.all(Object.values(registries).map(({ stop }) => stop()));
  });

  function installHelper(name, script) {
    writeFileSync(at(`docker-credential-${name}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    vi.stubEnv('PATH', `${home}${delimiter}${process.env.PATH}`);
  }

  test.each([
    ['basic', 'the file', (host) => ({ auths: { [`http://${host}/v2/`]: { auth: BASIC } } })],
    ['basic', 'its helper', (host) => ({ credsStore: 'empty', credHelpers: { [host]: 'full' } })],
    ['bearer', 'the default store', () => ({ credsStore: 'full' })],
    [
      'bearer',
      'an identity token',
      (host) => ({ credsStore: 'empty', auths: { [host]: { identitytoken: LOGIN.refreshToken } } }),
    ],
  ])('%s authentication takes credentials from %s', async (auth, _, configOf) => {
    const { host } = registries[auth];
    const { reference } = await publishMadeUp(at('a'));
    const to = repository(auth);
    expect(await refusal(mirrorBuilds({ from: at('a'), to }))).toBe('registry-denied');
    const secret = JSON.stringify({ Username: LOGIN.username, Secret: LOGIN.password });
    installHelper('full', `[ "$1 $(cat)" = "get ${host}" ] && echo '${secret}'`);
    installHelper('empty', 'echo "credentials not found in native keychain"; exit 1');
    dockerConfig(configOf(host));
    await mirrorBuilds({ from: at('a'), to });
    // This token service lets anyone pull.
    if (auth === 'bearer') dockerConfig({});
    expect((await mirrorBuilds({ from: to, to: at('b') })).references).toEqual([reference]);
  });

  test('a wrong password and a missing helper each say so', async () => {
    const list = (auth) => refusal(openStore(repository(auth)).listTags());
    for (const auth of ['basic', 'bearer']) {
      dockerConfig({ auths: { [registries[auth].host]: { username: 'author', password: 'no' } } });
      expect(await list(auth)).toBe('registry-denied');
    }
    dockerConfig({ credsStore: 'not-installed' });
    expect(await list('basic')).toBe('credential-helper-failed');
  });

  test('a download that is cut off resumes where it stopped, even over a damaged part', async () => {
    const from = repository('none');
    const { layer, reference } = await publishMadeUp(from, { content: randomBytes(3e6) });
    const relay = await startRelay(registries.none.port);
    onTestFinished(relay.stop);
    const options = { from: from.replace(/:\d+/, `:${relay.port}`), to: at('b') };
    const partial = `${stagedPath(layer.digest)}.partial`;
    relay.allowance = 2e6;
    expect(await refusal(mirrorBuilds(options))).toBe('registry-unreachable');
    const held = statSync(partial).size;
    expect(held).toBeGreaterThan(0);
    expect(existsSync(stagedPath(layer.digest))).toBe(false);
    expect(listedIn('b')).toEqual([]);

    relay.allowance = layer.size - held + 50_000;
    relay.become('up');
    expect((await mirrorBuilds(options)).references).toEqual([reference]);
    expect(readFileSync(blobIn('b', layer)).equals(layer.bytes)).toBe(true);

    writeFileSync(partial, 'not how the layer begins');
    await mirrorBuilds({ from, to: at('c') });
    expect(readFileSync(blobIn('c', layer)).equals(layer.bytes)).toBe(true);
  });

  test('credentials do not follow a redirect, tags come in pages, and a blob cannot run on', async () => {
    const { layer, reference } = await publishMadeUp(at('a'));
    const source = openStore(at('a'));
    const seen = [];
    let isEndless = false;
    const storage = await serve((request, response) => {
      seen.push(request.headers.authorization);
      if (!isEndless)
        return response.end(readFileSync(blobIn('a', { digest: request.url.slice(1) })));
      const more = () => response.write(Buffer.alloc(2 ** 16), (error) => error || more());
      more();
    });
    const origin = await serve(async ({ url, headers }, response) => {
      const [kind, name] = url.split('/').slice(3);
      if (headers.authorization !== `Basic ${BASIC}`)
        response.writeHead(401, { 'www-authenticate': 'Basic realm="r"' }).end();
      else if (kind === 'blobs') response.writeHead(307, { location: `${storage}/${name}` }).end();
      else if (kind === 'manifests') response.end(await source.readManifest(name));
      else if (name === 'list')
        response.writeHead(200, { link: '<list?last=v1>; rel="next"' }).end('{"tags":["v1"]}');
      else response.end(JSON.stringify({ tags: await source.listTags() }));
    });
    dockerConfig({ auths: { [origin]: { auth: BASIC } } });
    expect((await mirrorBuilds({ from: `${origin}/r`, to: at('b') })).references).toEqual([
      reference,
    ]);
    expect(seen).toEqual(Array(5).fill(undefined));
    rmSync(blobIn('b', layer));
    isEndless = true;
    expect(await refusal(mirrorBuilds({ from: `${origin}/r`, to: at('b') }))).toBe(
      'digest-mismatch',
    );
  });

  test('a registry without TLS is not used unless the location says so', async () => {
    const location = repository('none').replace('http://', '');
    await expect(openStore(location).listTags()).rejects.toMatchObject({
      hint: expect.stringContaining('http://'),
    });
  });

  test.runIf(findProgram('skopeo'))(
    'skopeo copies a build from our folder to a registry unchanged',
    async () => {
      const { reference } = await publishMadeUp(at('a'));
      const [tag] = await openStore(at('a')).listTags();
      const to = repository('none');
      const flags = [
        '--insecure-policy',
        'copy',
        '--all',
        '--preserve-digests',
        '--dest-tls-verify=false',
        '--dest-no-creds',
      ];
      await promisify(execFile)('skopeo', [
        ...flags,
        `oci:${at('a')}:${tag}`,
        `${to.replace('http', 'docker')}:${tag}`,
      ]);
      expect((await mirrorBuilds({ from: to, to: at('b') })).references).toEqual([reference]);
    },
  );
});
