import { execFileSync } from 'node:child_process';
import { randomUUID, sign, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { findProgram } from '../../base/processes.ts';
import { LOOPBACK, startServer } from '../../runtime/remote/testing/loopback.ts';

export const hasRegistry = ['docker-registry', 'openssl'].every(findProgram);
export const LOGIN = { username: 'author', password: 'open sesame', refreshToken: 'refresh-me' };
export const BASIC = Buffer.from(`${LOGIN.username}:${LOGIN.password}`).toString('base64');
const PASSWORD_HASH = '$2b$04$F3pkumPqRadYqeFAhtbYb.yPuXEBtSCHhqGpGPxNqarnFGQMv03G.';

/** Issues the registry's tokens: what was asked for to the author, and `pull` to anyone. */
async function startTokenService(key: string, certificate: string) {
  const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const x5c = [new X509Certificate(readFileSync(certificate)).raw.toString('base64')];
  const server = createServer(async (request, response) => {
    const query = new URLSearchParams((await text(request)) || request.url?.split('?')[1]);
    const { authorization } = request.headers;
    const isAuthor =
      authorization === `Basic ${BASIC}` || query.get('refresh_token') === LOGIN.refreshToken;
    if (authorization && !isAuthor) return void response.writeHead(401).end();
    const [type, name, actions = ''] = String(query.get('scope')).split(':');
    const now = Math.floor(Date.now() / 1000);
    const claims = {
      iss: 'test',
      sub: 'someone',
      aud: query.get('service'),
      jti: randomUUID(),
      iat: now,
      nbf: now - 5,
      exp: now + 600,
      access: [{ type, name, actions: isAuthor ? actions.split(',') : ['pull'] }],
    };
    const signed = `${encode({ typ: 'JWT', alg: 'ES256', x5c })}.${encode(claims)}`;
    const signature = sign('sha256', Buffer.from(signed), {
      key: readFileSync(key),
      dsaEncoding: 'ieee-p1363',
    });
    const field = request.method === 'POST' ? 'access_token' : 'token';
    response.end(JSON.stringify({ [field]: `${signed}.${signature.toString('base64url')}` }));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  return { server, realm: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/token` };
}

/** Debian's docker-registry on loopback. */
export async function startRegistry({ auth = 'none', tls = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'registry-'));
  const [key, certificate, htpasswd, config] = ['key', 'cert', 'htpasswd', 'config.yml'].map(
    (name) => join(folder, name),
  ) as [string, string, string, string];
  const request = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext subjectAltName=IP:${LOOPBACK}`;
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', certificate], {
    stdio: 'ignore',
  });
  writeFileSync(htpasswd, `${LOGIN.username}:${PASSWORD_HASH}\n`);
  const tokens = auth === 'bearer' ? await startTokenService(key, certificate) : undefined;
  const token = {
    realm: tokens?.realm,
    service: 'registry',
    issuer: 'test',
    rootcertbundle: certificate,
  };
  const server = await startServer((port) => {
    const settings = {
      version: '0.1',
      log: { level: 'error' },
      storage: { filesystem: { rootdirectory: join(folder, 'data') } },
      http: { addr: `${LOOPBACK}:${port}`, ...(tls && { tls: { certificate, key } }) },
      auth: { basic: { htpasswd: { realm: 'test', path: htpasswd } }, bearer: { token } }[auth],
    };
    writeFileSync(config, JSON.stringify(settings));
    return ['docker-registry', 'serve', config];
  });
  return {
    certificate,
    port: server.port,
    host: `${LOOPBACK}:${server.port}`,
    async stop() {
      tokens?.server.close();
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
