import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { damagedJson, expectCoded } from '../../base/testing/damage.ts';
import { readEnvFile } from './env-file.ts';
import { importTopology } from './import-topology.ts';

const COMPOSE = {
  name: 'shop',
  include: [{ path: ['part'], project_directory: '.', env_file: 'env' }],
  services: {
    web: {
      extends: { file: 'part', service: 'base' },
      build: { context: '.', dockerfile: 'env', args: ['A=1'], target: 'last' },
      command: 'serve "$A"',
      entrypoint: ['sh'],
      environment: { A: '1' },
      env_file: [{ path: 'env', format: 'raw', required: true }],
      volumes: ['./env:/a:ro', { type: 'tmpfs', target: '/t', tmpfs: { size: '1m', mode: 511 } }],
      volumes_from: ['db'],
      configs: [{ source: 'motd', target: '/motd', mode: 288, uid: '1' }],
      secrets: ['key'],
      healthcheck: { test: ['CMD', 'true'], interval: '1s', retries: 2 },
      depends_on: { db: { condition: 'service_healthy' } },
      links: ['db:store'],
      networks: { front: { aliases: ['www'], ipv4_address: '10.1.0.5' }, default: null },
      extra_hosts: ['h:10.0.0.1'],
      post_start: [{ command: 'true', environment: ['A=1'] }],
      ulimits: { nofile: { soft: 1, hard: 2 } },
      sysctls: ['net.ipv4.ip_forward=1'],
      deploy: { restart_policy: { condition: 'any' }, resources: { limits: { cpus: 1, pids: 9 } } },
    },
    db: { image: 'x', hostname: 'h', domainname: 'd', scale: 2, volumes: ['data:/d'], dns: '::1' },
    side: { image: 'x', network_mode: 'service:web', cap_add: ['NET_ADMIN'], profiles: [] },
  },
  networks: { front: { name: 'f', ipam: { config: [{ subnet: '10.1.0.0/24' }] } } },
  volumes: { data: { driver_opts: { o: 'bind', device: '.' } } },
  configs: { motd: { content: 'hi' } },
  secrets: { key: { file: 'env' } },
};
const LAB = {
  name: 'lab',
  topology: {
    defaults: { kind: 'linux', 'env-files': ['env'] },
    kinds: { linux: { image: 'x', binds: ['env:/a:ro'] } },
    groups: { edge: { sysctls: { 'net.ipv4.ip_forward': 1 } } },
    nodes: {
      a: {
        group: 'edge',
        cmd: 'sleep 9',
        exec: ['ip addr add 10.1.0.5/24 dev eth1'],
        env: { A: 1 },
      },
      b: { dns: { servers: ['10.1.0.5'] }, healthcheck: { test: ['CMD', 'true'], interval: 1 } },
      c: { 'network-mode': 'container:a', memory: '1Gb' },
    },
    links: [
      { endpoints: ['a:eth1', 'b:eth1'] },
      { endpoints: ['a', 'b'].map((node) => ({ node, interface: 'e2', ipv4: '10.2.0.1/24' })) },
    ],
  },
};
const TEXTS = new Map([
  ['env', 'A=1'],
  ['part', 'services: {base: {image: x}}'],
]);
const files = {
  find: (path) => (path === '.' || TEXTS.has(path) ? { path, isFolder: path === '.' } : 'missing'),
  read: (path) => TEXTS.get(path),
  nameOf: (path) => path,
};

test.each([COMPOSE, LAB])(
  '$name with a value of the wrong kind is imported or refused',
  (sample) => {
    const read = (text) => importTopology(text, 'a.yml', { files });
    read(JSON.stringify(sample));
    return expectCoded(damagedJson(sample), 150, read);
  },
);

test('any env file is read or refused', () => {
  const piece = fc.constantFrom('A', '=', '\n', '${', ':-', ':?', ...'"\'\\}{$# \r', '\\0101');
  return expectCoded(fc.array(piece, { maxLength: 20 }), 2000, (pieces) =>
    readEnvFile({ text: `A=${pieces.join('')}`, name: '.env' }, new Map()),
  );
});

test.each(['\n', '\r\n', '\r'])('the lines of an env file may end in %j', (end) => {
  const text = ['# note', 'A=1', 'B="x', 'y"'].join(end);
  expect([...readEnvFile({ text, name: '.env' }, new Map()).values()]).toEqual(['1', 'x\ny']);
});
