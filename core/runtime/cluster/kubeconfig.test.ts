import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { damagedJson, expectCoded } from '../../base/testing/damage.ts';
import { scratchWith } from '../../base/testing/scratch.ts';
import { loadConfig } from './kubeconfig.ts';

const OWN = {
  contexts: [
    { name: 'lab', context: { cluster: 'default', user: 'me' } },
    { name: 'unfinished', context: { cluster: '' } },
  ],
  clusters: [
    {
      name: 'default',
      cluster: { server: 'https://127.0.0.1:1', 'certificate-authority': 'ca.pem' },
    },
  ],
};
const USERS = {
  clusters: [{ name: 'default', cluster: { server: 'https://127.0.0.1:2' } }],
  users: [{ name: 'me', user: { tokenFile: 'token', exec: { command: './log-in' } } }],
};

afterEach(() => vi.unstubAllEnvs());

async function listed(files: Record<string, string | Buffer>): Promise<string> {
  const folder = await scratchWith({ ...files, 'b/token': 'secret\n' });
  const paths = ['missing', ...Object.keys(files)].map((name) => join(folder, name));
  vi.stubEnv('KUBECONFIG', ['', ...paths].join(delimiter));
  return folder;
}

test("KUBECONFIG's files are merged as kubectl merges them, however they were saved", async () => {
  const folder = await listed({
    empty: '',
    'a/config': Buffer.from(`\ufeff${JSON.stringify(OWN)}`, 'utf16le'),
    'b/config': JSON.stringify(USERS),
  });
  const config = loadConfig('lab');
  expect(config.getCurrentCluster()).toMatchObject({
    server: 'https://127.0.0.1:1',
    caFile: join(folder, 'a/ca.pem'),
  });
  expect(config.getCurrentUser()).toMatchObject({
    token: 'secret',
    exec: { command: join(folder, 'b/log-in') },
  });
  expect(() => loadConfig('unfinished')).toThrow('no context "unfinished" with a cluster');
});

test.each([
  ['users:\n- user: {token: "secret" secret}', /config:2 is not valid YAML\.$/],
  ['#'.repeat(4 * 2 ** 20 + 1), /config is not a file of at most 4 MiB/],
])('one that cannot be read is named, and not quoted: %#', async (config, message) => {
  await listed({ config });
  expect(() => loadConfig('lab')).toThrow(message);
});

test('one with a value of the wrong kind is read or refused', async () => {
  const folder = await listed({ 'b/config': '' });
  await expectCoded(damagedJson({ ...USERS, ...OWN }), 100, (text) => {
    writeFileSync(join(folder, 'b/config'), text);
    loadConfig('lab');
  });
});
