import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import tls from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { trustAuthorities } from '../../core/base/authorities.ts';
import { moreMemoryAdvice } from '../../core/base/memory-advice.ts';
import { authoritiesFolder } from '../../core/base/state-paths.ts';
import { scratchWith } from '../../core/base/testing/scratch.ts';
import { armJudge } from '../../core/challenge/goals/judge.ts';
import { send } from '../../core/distribution/http.ts';
import { firstEngine } from '../../core/runtime/docker/engine/connect.ts';
import { requestTimestamp } from '../../core/storage/keys/timestamps.ts';
import { s3Sink } from '../../core/storage/s3/s3-sink.ts';

/** One answer that will do for a registry, a bucket, a judge and an engine. */
const ANSWER = { OSType: 'linux', choices: [{ message: { content: 'GRADE: 1' } }] };

async function privateServer() {
  const home = await scratchWith();
  const [key, cert] = [join(home, 'key'), join(home, 'cert')];
  const request =
    'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], {
    stdio: 'ignore',
  });
  const identity = { key: readFileSync(key), cert: readFileSync(cert) };
  const server = createServer(identity, (asked, response) =>
    asked
      .resume()
      .on('end', () => response.end(asked.method === 'PUT' ? '' : JSON.stringify(ANSWER))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  mkdirSync(authoritiesFolder(), { recursive: true });
  const { port } = server.address();
  return {
    port,
    url: `https://127.0.0.1:${port}`,
    certificate: new X509Certificate(identity.cert),
  };
}

const clients = {
  registry: async ({ url }) => (await send(new URL(url), {})).response.resume().statusCode === 200,
  async S3({ url }) {
    const settings = {
      ENDPOINT_URL_S3: url,
      REGION: 'here',
      ACCESS_KEY_ID: 'a',
      SECRET_ACCESS_KEY: 'b',
    };
    for (const [name, value] of Object.entries(settings)) vi.stubEnv(`AWS_${name}`, value);
    return (await s3Sink('s3://bucket/run').put('key', Buffer.of(1))) === 'stored';
  },
  async judge({ url }) {
    vi.stubEnv('RANGE_STUDIO_JUDGE_URL', url);
    vi.stubEnv('RANGE_STUDIO_JUDGE_MODEL', 'grader');
    const context = { recorder: { mask: (text) => text }, signal: new AbortController().signal };
    const verdict = await armJudge({ id: 'j', rubric: 'Be exact.' }, context).check(['text']);
    return verdict.state === 'achieved' || Promise.reject(new Error(verdict.reason));
  },
  // It has got through when it is the answer that will not do.
  timestamp: ({ url }) =>
    requestTimestamp(url, '00').catch(
      (error) => /RFC 3161/.test(error.message) || Promise.reject(error),
    ),
  async engine({ port }) {
    const options = { host: '127.0.0.1', port, protocol: 'https' };
    return Boolean(
      await firstEngine([{ address: `tcp://127.0.0.1:${port}`, chosenBy: 'It', options }]),
    );
  },
};

const outcome = (attempt) => attempt.catch(({ message, hint }) => `${message} ${hint}`);

test.for(Object.keys(clients))(
  'the %s client trusts an authority once it is in the folder',
  async (name) => {
    const server = await privateServer();
    const refusal = await outcome(clients[name](server));
    expect(refusal).toMatch(/self.signed.*authorities/);
    expect(refusal).not.toMatch(/NODE_|--use/);
    writeFileSync(join(authoritiesFolder(), 'ours.pem'), String(server.certificate));
    expect(await outcome(clients[name](server))).toBe(true);
  },
);

test.for([
  ['DER', ({ raw }) => raw],
  ['UTF-16', (pem) => Buffer.from(`\ufeffOurs\r\n${pem}`.replaceAll('\n', '\r\n'), 'utf16le')],
])('a certificate in %s serves on a Node that cannot set its defaults', async ([, saved]) => {
  const { setDefaultCACertificates, createSecureContext } = tls;
  onTestFinished(() => void Object.assign(tls, { setDefaultCACertificates, createSecureContext }));
  tls.setDefaultCACertificates = undefined;
  const server = await privateServer();
  expect(await outcome(clients.judge(server))).toMatch(/self.signed/);
  writeFileSync(join(authoritiesFolder(), 'Ours.CER'), saved(server.certificate));
  expect([await clients.judge(server), await clients.registry(server)]).toEqual([true, true]);
});

test('a file that holds no certificate is refused by name', async () => {
  await scratchWith({ 'state/authorities/empty.pem': 'none', 'state/authorities/notes.txt': '' });
  await expect(trustAuthorities()).rejects.toThrow(/empty\.pem cannot be read/);
  expect(await outcome(clients.judge({ url: 'https://127.0.0.1:1' }))).toMatch(
    /failed: a file in authorities\/ in the state folder cannot be read/,
  );
});

test("the desktop app is not told to set one of Node's variables", () => {
  expect(moreMemoryAdvice()).toContain('NODE_OPTIONS');
  process.versions.electron = '45.0.0';
  onTestFinished(() => void delete process.versions.electron);
  expect(moreMemoryAdvice()).not.toContain('NODE_');
});
