import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseStudioFile } from '../definition/studio-file.ts';
import { corpusText, hasCorpus, SAMPLE, validRange } from '../definition/testing/samples.ts';
import { planRange } from '../plan/plan.ts';
import { reach } from '../plan/reach.ts';
import { planProblems } from '../plan/realizable.ts';
import { importTopology } from './import-topology.ts';

/** Imports, and holds the result to what every import promises. */
function imported(text, fileName = 'lab.yml') {
  const { yaml, studio_yaml, warnings } = importTopology(text, fileName);
  const range = validRange(yaml);
  const { containers } = parseStudioFile(studio_yaml ?? '', range).studio;
  expect(planProblems(range)).toEqual([]);
  const plan = planRange(range, { containers });
  expect(plan.requirements.uplink).toBe(false);
  const paths = (kind) =>
    warnings.filter((warning) => warning.kind === kind).map(({ path }) => path);
  return { yaml, warnings, range, containers, plan, paths };
}

describe('containerlab', () => {
  const { range, containers, plan, paths } = imported(`name: My Lab
topology:
  defaults: { kind: linux, image: alpine, env: { A: 1 } }
  groups:
    core: { image: "frrouting/frr:v8", memory: 512MiB }
  nodes:
    R1: { group: core }
    R2: { group: core, binds: [/etc:/host] }
    left: { exec: [ip addr add 192.168.1.9/24 dev eth1, ip route add default via 192.168.1.254, sysctl -w net.ipv4.tcp_syncookies=0] }
    right: { network-mode: host, cmd: sleep 9, env: { B: 2 } }
    lan: { kind: bridge }
  links:
    - endpoints: [left:eth1, R1:eth1]
    - endpoints: [R1:eth2, R2:eth1]
    - endpoints: [R2:eth2, lan:p1]
    - endpoints: [{ node: right, interface: eth1, mac: 02:00:00:00:00:01 }, { node: lan, interface: p2 }]
    - endpoints: [left:eth2, host:veth0]
`);

  test('keeps inherited settings, addresses and MACs, and routes between the ends', () => {
    expect(range.range.name).toBe('my-lab');
    expect(range.routers[0]).toMatchObject({
      name: 'r1',
      image: 'frrouting/frr:v8',
      resources: { memory_mb: 512 },
    });
    expect(plan.guests[0]).toMatchObject({
      interfaces: [{ ip: '192.168.1.9' }],
      routes: [{ via: '192.168.1.254' }],
    });
    expect(range.hosts[1].interfaces).toEqual([{ network: 'lan', mac: '02:00:00:00:00:01' }]);
    expect(reach(plan, 'left', 'right', 'icmp').hops.map(({ guest }) => guest)).toEqual([
      'left',
      'r1',
      'r2',
      'right',
    ]);
  });

  test('lists what would break isolation apart from what is merely dropped', () => {
    expect(paths('isolation')).toEqual([
      'topology',
      'topology.nodes.R2.binds[0]',
      'topology.nodes.right.network-mode',
      'topology.nodes.lan',
      'topology.links[4]',
    ]);
    expect(paths('dropped')).toEqual([]);
  });

  test('carries commands, variables and the names of interfaces', () => {
    expect(containers.right).toEqual({
      command: ['sleep', '9'],
      environment: { A: '1', B: '2' },
      interface_names: { lan: 'eth1' },
    });
    expect(containers.left).toMatchObject({
      after_start: [{ command: ['ip', 'route', 'replace', 'default', 'via', '192.168.1.254'] }],
      sysctls: { 'net.ipv4.tcp_syncookies': '0' },
    });
    expect(
      plan.guests.find(({ name }) => name === 'r1').interfaces.map(({ device }) => device),
    ).toEqual(['eth1', 'eth2']);
  });
});

describe('Compose', () => {
  const { range, plan, containers, paths, warnings, yaml } = imported(
    `x-base: &base { image: "nginx:\${TAG:-1.10}", networks: [front, back] }
services:
  web: { <<: *base, ports: [22:22], privileged: false, deploy: { resources: { limits: { cpus: "0.5", memory: 2g } } } }
  no: { extends: web, networks: !override [front], ports: !reset [], hostname: edge }
  db:
    build: .
    environment: { PASSWORD: hunter2 }
    volumes: [data:/var/lib, /var/run/docker.sock:/var/run/docker.sock]
    networks: { back: { ipv4_address: 172.30.0.7, aliases: [mysql] } }
networks:
  front:
  back: { internal: true, ipam: { config: [{ subnet: 172.30.0.0/24 }, { subnet: "fd00::/64" }] } }
`,
    '/labs/shop/compose.yaml',
  );

  test('keeps tiers apart and names resolving, through merges and extends', () => {
    expect(range.range.name).toBe('shop');
    expect(range.hosts[1]).toMatchObject({
      name: 'no',
      hostname: 'edge',
      image: 'nginx:1.10',
      resources: { cpus: 1, memory_mb: 2048 },
    });
    expect(['web', 'no'].map((from) => reach(plan, from, 'db', 'tcp/3306').allowed)).toEqual([
      true,
      false,
    ]);
    expect(plan.networks[1].dns.records).toContainEqual({ name: 'mysql', ip: '172.30.0.7' });
    expect(range.variables.db_image.default).toBe('debian');
  });

  test('quotes a port mapping as typed, and never a secret', () => {
    expect(paths('isolation')).toEqual([
      'services.web.ports',
      'services.db.volumes[1]',
      'networks.front',
      'networks.back',
    ]);
    expect(warnings[0]).toMatchObject({ line: 3, message: expect.stringContaining('22:22') });
    expect(paths('dropped')).toEqual(['services.db.build', 'networks.back.ipam.config[1]']);
    expect(containers.db.environment).toEqual({ PASSWORD: 'hunter2' });
    expect(JSON.stringify([warnings, yaml])).not.toContain('hunter2');
  });
});

const routerChain = {
  nodes: { ...Array.from({ length: 600 }, (_, at) => ({ kind: at % 2 ? 'linux' : 'ceos' })) },
  links: Array.from({ length: 599 }, (_, at) => ({
    endpoints: [`${at - (at % 2)}:a`, `${at + 1}:b`],
  })),
};

const many = (count, value = null) => ({ ...Array(count).fill(value) });
const heavy = { image: 'x', labels: 'x'.repeat(10_000) };

test.each([
  ['import-too-large', JSON.stringify({ topology: routerChain })],
  ['import-format-unknown', SAMPLE],
  ['import-empty', 'services: {}'],
  ['yaml-syntax', 'services: [a'],
  ['import-too-large', JSON.stringify({ services: { ...Array(2501).fill(null) } })],
  [
    'import-too-large',
    JSON.stringify({ services: { a: { networks: Object.keys(many(10_001)) } } }),
  ],
  ['import-too-large', JSON.stringify({ services: { ...many(500, { extends: 'a' }), a: heavy } })],
  ['import-too-large', JSON.stringify({ topology: { nodes: many(500), defaults: heavy } })],
])('%s: %#', (code, text) => {
  expect(() => importTopology(text, 'a.yml')).toThrow(expect.objectContaining({ code }));
});

test('clashing names and addresses still give a range that plans', async () => {
  const name = fc.constantFrom(
    'a',
    'A',
    'a_',
    'a_b',
    'a-b',
    'a.b',
    'attacker',
    'Ünï',
    '名',
    '{{x}}',
    'default',
    'constructor',
    'corporate-office-a',
    'corporate-office-b',
  );
  const some = (shape) => fc.record(shape, { requiredKeys: [] });
  const ip = fc.constantFrom(
    '10.10.1.0',
    '10.10.1.1',
    '10.10.1.2',
    '10.10.1.3',
    '192.0.2.9',
    '$IP',
  );
  const subnet = fc.constantFrom(
    '10.10.1.0/30',
    '10.10.1.0/31',
    '10.10.1.2/32',
    '10.10.1.1/29',
    '10.0.0.0/8',
    '0.0.0.0/0',
    'fd00::/64',
  );
  const service = some({
    image: name,
    hostname: name,
    cap_add: fc.constant(['NET_ADMIN']),
    network_mode: fc.oneof(
      fc.constantFrom('none', 'host'),
      name.map((other) => `service:${other}`),
    ),
    scale: fc.constantFrom(1, 2),
    volumes: fc.array(
      name.map((text) => `${text}:/${text}`),
      { maxLength: 2 },
    ),
    mac_address: fc.constantFrom('02:00:00:00:00:01', 'x'),
    networks: fc.dictionary(
      name,
      some({ ipv4_address: ip, aliases: fc.array(name, { maxLength: 1 }) }),
      { maxKeys: 3 },
    ),
  });
  const compose = fc.record({
    services: fc.dictionary(name, service, { minKeys: 1, maxKeys: 5 }),
    networks: fc.dictionary(
      name,
      subnet.map((text) => ({ ipam: { config: [{ subnet: text }] } })),
    ),
  });
  const end = some({ node: name, ipv4: subnet });
  const lab = fc.record({
    topology: fc.record({
      nodes: fc
        .dictionary(name, some({ kind: fc.constantFrom('ceos', 'bridge') }))
        .map((nodes) => ({ ...nodes, a: { kind: 'ceos' } })),
      links: fc.array(fc.record({ endpoints: fc.tuple(end, end) }), { maxLength: 30, size: 'max' }),
    }),
  });
  const property = fc.property(
    fc.oneof(compose, lab),
    (file) => void imported(JSON.stringify(file)),
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

describe.skipIf(!hasCorpus)('published topologies', () => {
  test.each([
    ['frr01.clab.yml', 6, 6, ['router1/daemons']],
    ['br01.clab.yml', 3, 1, ['bridge']],
    ['clos02.clab.yml', 14, 16, ['management network', 'mgmt-ipv4', 'IPv6']],
    [
      'linux-nodes.clab.yml',
      3,
      4,
      ['host link', 'mgmt-net link', 'dummy link', 'network-mode', '56180:80'],
    ],
    ['quic-interop.compose.yml', 5, 2, ['IPv6', 'public address', '$SERVER']],
    ['voting-app.compose.yml', 5, 2, ['healthchecks', '8080:80', 'no IPv4 subnet']],
    ['nextcloud.compose.yml', 3, 2, ['80:80']],
  ])('%s', (file, machines, networks, mentions) => {
    const { range, warnings } = imported(corpusText(`topologies/${file}`), file);
    expect([range.hosts.length + range.routers.length, range.networks.length]).toEqual([
      machines,
      networks,
    ]);
    expect(
      mentions.filter((word) => !warnings.some(({ message }) => message.includes(word))),
    ).toEqual([]);
  });
});
