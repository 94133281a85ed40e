import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { damagedJson, expectCoded } from '../base/testing/damage.ts';
import { answerChallenge } from './registry-auth.ts';

const registry = new URL('http://127.0.0.1:1');

beforeEach(() => {
  const folder = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
  const auths = { [registry.host]: { identitytoken: 'refresh-me' } };
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ auths }));
  vi.stubEnv('DOCKER_CONFIG', folder);
  return () => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  };
});

async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const askAt = (realm) => answerChallenge(registry, `Bearer realm="${realm}"`, 'repository:r:pull');

test('an identity token follows a redirect within its token service, and not out of it', async () => {
  const heard = [];
  const issuer = (name) => async (request, response) => {
    heard.push([name, new URLSearchParams(await text(request)).get('refresh_token')]);
    response.end('{"access_token":"granted"}');
  };
  const stranger = await serve(issuer('stranger'));
  const service = await serve((request, response) => {
    const location = { '/moved': '/token', '/away': `${stranger}/token` }[request.url];
    if (location) response.writeHead(307, { location }).end();
    else void issuer('service')(request, response);
  });
  expect(await askAt(`${service}/moved`)).toBe('Bearer granted');
  await expect(askAt(`${service}/away`)).rejects.toMatchObject({ code: 'registry-denied' });
  expect(heard).toEqual([['service', 'refresh-me']]);
});

test('a token that is cut short is a failure in passing', async () => {
  const service = await serve(async (request, response) => {
    await text(request);
    response.writeHead(200, { 'content-length': 100 }).write('{', () => response.socket.end());
  });
  await expect(askAt(service)).rejects.toMatchObject({ code: 'registry-unreachable' });
});

test('a busy token service is a failure in passing, and not a refusal', async () => {
  const service = await serve((_, response) => response.writeHead(429).end());
  await expect(askAt(service)).rejects.toMatchObject({ code: 'registry-unreachable' });
});

test('a token is also asked for the scope that the challenge names', async () => {
  const service = await serve((request, response) => {
    const token = new URL(request.url, registry).searchParams.getAll('scope').join('+');
    response.end(JSON.stringify({ token }));
  });
  const challenge = `Bearer realm="${service}",scope="repository:a/r:pull,push repository:r:pull"`;
  expect(await answerChallenge(new URL(service), challenge, 'repository:r:pull')).toBe(
    'Bearer repository:r:pull+repository:a/r:pull,push',
  );
});

test("no value of the wrong kind in Docker's settings is an uncoded error", async () => {
  const login = { auth: 'dTpw', username: 'u', password: 'p', identitytoken: '' };
  const config = { auths: { [registry.host]: login }, credHelpers: { other: 'pass' } };
  await expectCoded(damagedJson(config), 100, (json) => {
    writeFileSync(join(process.env.DOCKER_CONFIG, 'config.json'), json);
    return answerChallenge(registry, 'Basic', 'repository:r:pull');
  });
});
