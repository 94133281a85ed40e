import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { SAMPLE, sampleWith, validRange } from '../definition/testing/samples.ts';
import { drawVariables } from './draws.ts';
import { planRange } from './plan.ts';
import { planProblems, runtimeProblems } from './realizable.ts';

const rangeWith = (changes) => validRange(sampleWith(changes));
const planWith = (changes, options?) => planRange(rangeWith(changes), options);
const addresses = ({ guests }) =>
  Object.fromEntries(
    guests.map(({ name, interfaces }) => [name, interfaces.map(({ ip }) => ip).join(' ')]),
  );
const host = (name) => ({
  name,
  os: { type: 'linux' },
  image: 'debian',
  interfaces: [{ network: 'dmz' }],
});

describe('allocation', () => {
  test('goes explicit, service, routers, attack box, hosts', () => {
    const plan = planWith(
      { 'networks.0.dhcp': true, 'hosts.1.interfaces.1': { network: 'dmz', ip: '10.0.1.2' } },
      { cidBase: 7 },
    );
    expect(addresses(plan)).toEqual({
      web: '10.0.1.10',
      db: '10.0.2.5 10.0.1.2',
      gate: '10.0.1.3 10.0.2.1',
      attacker: '10.0.1.4',
    });
    expect(plan.networks.map(({ service_address, gateway }) => [service_address, gateway])).toEqual(
      [
        ['10.0.1.1', '10.0.1.3'],
        [null, '10.0.2.1'],
        ['10.0.3.1', '10.0.3.1'],
      ],
    );
    expect(plan.guests.map(({ cid }) => cid)).toEqual([7, 8, 9, 10]);
  });

  test('hosts wrap round a /28, start low in a /29, and exhaust a /30', () => {
    const hosts = [...'abcdef'].map(host);
    expect(addresses(planWith({ 'networks.0.cidr': '10.0.1.0/28', hosts }))).toMatchObject({
      a: '10.0.1.10',
      e: '10.0.1.14',
      f: '10.0.1.3',
    });
    expect(addresses(planWith({ 'networks.0.cidr': '10.0.1.0/29' })).web).toBe('10.0.1.3');
    expect(() => planWith({ 'networks.0.cidr': '10.0.1.0/30' })).toThrow(/needs 1 more/);
  });

  test('a probed network keeps its highest free address for the prober', () => {
    const goals = ['db', 'web'].map((name) => ({ type: 'availability', host: name }));
    const plan = planWith({ 'hosts.1.interfaces.0.ip': '10.0.2.254' }, { challenges: [{ goals }] });
    expect(plan.networks.map(({ probe_endpoint }) => probe_endpoint)).toEqual([
      { ip: '10.0.1.254', mac: '02:50:00:00:00:00' },
      { ip: '10.0.2.253', mac: '02:50:00:00:00:01' },
      undefined,
    ]);
  });

  test('a MAC comes from the names, and steps aside for a declared one', () => {
    const macs = (changes) =>
      planWith({ 'range.name': 'dmz-pivot', ...changes }).guests.map(
        ({ interfaces }) => interfaces[0].mac,
      );
    expect(macs({})[0]).toBe('52:54:00:31:25:ae');
    const next = createHash('sha256').update('dmz-pivot:web:dmz:1').digest('hex').match(/../g);
    expect(macs({ 'hosts.1.interfaces.0.mac': '52:54:00:31:25:AE' }).slice(0, 2)).toEqual([
      `52:54:00:${next.slice(0, 3).join(':')}`,
      '52:54:00:31:25:ae',
    ]);
  });
});

describe('routes', () => {
  const webOn = (networks, more = {}) =>
    planWith({
      'hosts.0.interfaces': networks.map((network) => ({ network })),
      ...more,
    }).guests[0].routes.map(({ to, via }) => `${to} ${via}`);

  test('the first gateway is the default, unless another is leased', () => {
    expect(webOn(['lan', 'dmz'])).toEqual(['0.0.0.0/0 10.0.2.1']);
    expect(webOn(['lan', 'dmz'], { 'networks.0.dhcp': true })).toEqual(['0.0.0.0/0 10.0.1.2']);
  });

  test("a way out takes the default, and the range's networks stay with the router", () => {
    expect(webOn(['dmz', 'far'])).toEqual(['0.0.0.0/0 10.0.3.1', '10.0.2.0/24 10.0.1.1']);
  });

  test('with no gateway there is no route, or the dead end that a lease names', () => {
    expect(webOn(['far'], { 'networks.2.mode': 'isolated' })).toEqual([]);
    expect(webOn(['far'], { 'networks.2.mode': 'isolated', 'networks.2.dhcp': true })).toEqual([
      '0.0.0.0/0 10.0.3.1',
    ]);
  });

  test('a router has only the declared routes that a kernel would take', () => {
    const routes = ['10.0.3.0/24', '10.0.3.0/24', '10.0.2.0/24'].map((to, at) => ({
      to,
      via: `10.0.1.${at + 7}`,
    }));
    expect(planWith({ 'routers.0.routes': routes }).guests[2].routes).toEqual([routes[0]]);
  });
});

test('DNS lists guests, the service address, then nameservers', () => {
  const records = [{ name: 'web' }, { name: 'a.test', ip: '10.9.9.9' }];
  const plan = planWith({
    'networks.0.dns': { records, nameservers: ['10.0.2.5'], authoritative: ['web'] },
  });
  expect(plan.guests[3]).toMatchObject({
    resolvers: ['10.0.1.10', '10.0.1.1', '10.0.2.5'],
    search: ['dmz.internal'],
  });
  expect(plan.networks[0].dns.records.map(({ name, ip }) => `${name} ${ip}`)).toEqual([
    'web 10.0.1.10',
    'web.dmz.internal 10.0.1.10',
    'a.test 10.9.9.9',
  ]);
});

test('an attached network matches by device, and anything else by address', () => {
  const acl = [
    { from: 'lan', to: 'far', deny: ['icmp'] },
    { from: 'web', to: '10.0.2.9', allow: ['udp/5-6'] },
  ];
  const plan = planWith({
    'routers.0.acl': acl,
    'routers.0.routes': [{ to: '10.0.0.0/8', via: '10.0.1.9' }],
  });
  expect(plan.guests[2].acl).toMatchObject([
    { source: { device: 'eth1' }, destination: { cidrs: ['10.0.3.0/24'] }, action: 'deny' },
    {
      source: { cidrs: ['10.0.1.10/32'] },
      destination: { cidrs: ['10.0.2.9/32'] },
      services: [{ protocol: 'udp', from: 5, to: 6 }],
    },
  ]);
});

test('an image alias beats "*", and neither changes the spec hash', () => {
  const plan = planWith({}, { images: { attack: 'kali', '*': 'alpine' } });
  expect(plan.guests.map(({ image }) => image.name)).toEqual([
    'alpine',
    'alpine',
    'alpine',
    'kali',
  ]);
  expect(plan.range).toEqual(planWith({}).range);
});

test('the spec hash is that of sorted ASCII JSON without defaults', () => {
  const json =
    '{"attacker": {"entry": "operator", "host": "a"}, "hosts": [{"image": "debian", "interfaces": [{"network": "dmz"}], "name": "a", "os": {"type": "linux"}}], ' +
    '"networks": [{"cidr": "10.0.0.0/24", "mode": "nat", "name": "dmz"}], "range": {"description": "caf\\u00e9", "name": "r"}}';
  const hash = createHash('sha256').update(json).digest('hex');
  const { range } = planWith({
    range: { name: 'r', description: 'café', schema_version: '0.1' },
    networks: [{ name: 'dmz', cidr: '10.0.0.0/24', mode: 'nat', dhcp: false }],
    routers: [],
    hosts: [host('a')],
    attacker: { host: 'a', entry: 'operator', egress: 'none' },
  });
  expect(range).toEqual({ name: 'r', spec_hash: hash, project: `ir-r-${hash.slice(0, 12)}` });
});

describe('draws', () => {
  const port = { default: 81, type: 'port', min: 80, max: 83, draw: 'boot' };
  const word = { default: 'a', type: 'choice', choices: ['a', 'b', 'c'], draw: 'boot' };
  const range = rangeWith({ variables: { port, word, fixed: { default: 1 } } });

  test('are even over every value but the default', () => {
    const counts = {};
    for (let seed = 0; seed < 900; seed++) {
      for (const value of Object.values(drawVariables(range, seed)))
        counts[value] = (counts[value] ?? 0) + 1;
    }
    const shares = Object.entries(counts).map(([value, count]) => [value, Math.round(count / 150)]);
    expect(Object.fromEntries(shares)).toEqual({ 80: 2, 82: 2, 83: 2, b: 3, c: 3 });
  });

  test('depend on the seed and the name alone', () => {
    const wide = { default: 80, type: 'port', draw: 'boot' };
    const both = drawVariables(rangeWith({ variables: { a: wide, b: wide } }), 's');
    expect(drawVariables(rangeWith({ variables: { b: wide } }), 's')).toEqual({ b: both.b });
    expect(both.a).not.toBe(both.b);
  });
});

describe('refusals', () => {
  const recipe = [{ recipe: 'r' }];
  const built = { 'hosts.1.provisioning': recipe };
  const windows = { 'hosts.0.os': { type: 'windows' } };
  const cloud = { 'hosts.1.vmm': 'cloud-hypervisor' };

  test('the sample has none', () => {
    expect([planProblems(validRange(SAMPLE)), runtimeProblems(validRange(SAMPLE))]).toEqual([
      [],
      [],
    ]);
  });

  test.each([
    ['subnet-exhausted', { 'networks.0.cidr': '10.0.1.0/30' }],
    ['guest-config-not-realized', { 'hosts.0.users': [{ name: 'u' }] }],
    ['guest-config-not-realized', { ...built, defense: { tier: 'D1' } }],
    ['realized-section-unconsumed', { ...built, 'hosts.0.roles': ['dc'] }],
    [
      'realized-section-unconsumed',
      {
        ...built,
        defense: { tier: 'D2', telemetry: [{ source: 'db', collector: 'c', sink: 'web' }] },
      },
    ],
    ['router-image-required', { 'routers.0.provisioning': recipe }],
    ['attacker-image-required', { 'attacker.provisioning': recipe }],
    ['hostname-empty', { 'hosts.0.hostname': '__' }],
    ['hostname-collision', { 'hosts.0.name': 'a_b', 'hosts.1.name': 'a.b' }],
    ['windows-ip-required', { ...windows, 'hosts.0.provisioning': recipe }],
    [
      'windows-foothold-not-supported',
      { ...windows, attacker: { entry: 'operator', host: 'web' } },
    ],
    ['windows-render-not-supported', { 'routers.0.os.type': 'windows' }],
    ['windows11-hardware-required', { ...windows, 'hosts.0.os.version': '11' }],
    ['hardware-windows-not-supported', { ...windows, 'hosts.0.hardware.nic_model': 'e1000' }],
    ['cloud-hypervisor-content-unsupported', { ...cloud, ...built }],
    ['windows-vmm-not-supported', { ...cloud, 'hosts.1.os.type': 'windows' }],
    ['hardware-vmm-not-supported', { ...cloud, 'hosts.1.hardware.tpm': true }],
    ['opaque-vmm-not-supported', { ...cloud, 'hosts.1.opaque': true }],
    ['activity-schedule-required', { 'hosts.0.scheduled_activity': [{ script: 'a.sh' }] }],
    ['recipe-reference-invalid', { 'hosts.0.provisioning': [{ recipe: '../r' }] }],
    ['recipe-var-invalid', { 'hosts.0.provisioning': [{ recipe: 'r', vars: { 'a=b': 1 } }] }],
  ])('%s', (code, changes) => {
    expect(planProblems(rangeWith(changes))).toMatchObject([{ code }]);
  });

  test.each([
    ['windows-guest-not-realized', { 'hosts.1.os.type': 'windows' }],
    ['opaque-guest-not-realized', { 'hosts.1.opaque': true }],
    ['hardware-not-realized', { 'hosts.1.hardware.tpm': true }],
    ['nested-virtualization-not-realized', { 'hosts.1.nested_virtualization': true }],
  ])('%s plans, but does not run', (code, changes) => {
    expect(planProblems(rangeWith(changes))).toEqual([]);
    expect(runtimeProblems(rangeWith(changes))).toMatchObject([
      { code, message: expect.stringContaining('"db"') },
    ]);
  });
});
