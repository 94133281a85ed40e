import { expect, test } from 'vitest';
import { validateRange } from '../definition/validate.ts';
import { copyNodes, pasteNodes } from './clipboard.ts';
import { connect, disconnect, reconnect } from './link-operations.ts';
import { nextFreeAddress, nextFreeName, nextFreeSubnet } from './next-free.ts';
import {
  addHost,
  addRouter,
  deleteNodes,
  placeAttacker,
  renameNode,
  setSubnet,
} from './node-operations.ts';
import { applyOperations } from './operation.ts';
import { outlineOf } from './outline.ts';
import { placeNodes } from './positions.ts';
import { routersBetween } from './routes.ts';
import { addRule } from './rule-operations.ts';
import { readSource } from './source.ts';

const texts = {
  range: `range: {name: lab, description: The web host is called web.}
networks:
  - name: front   # web lives here
    cidr: 10.1.1.0/24
    mode: isolated
    dns: {records: [{name: web}], authoritative: ['web']}
  - {name: back, cidr: 10.1.2.0/24, mode: isolated}
routers:
  - name: gate
    interfaces: [{network: front}, {network: back}]
    acl:
      - {from: web, to: back, allow: [tcp/5432]}
      - {from: 10.1.1.0/24, to: db, allow: [icmp]}
hosts:
  - &plain
    name: web
    os: {type: linux}
    image: debian
    interfaces: [{network: front, ip: 10.1.1.10}]
  - <<: *plain
    name: db
    interfaces: [{network: back}]
attacker: {entry: external, interfaces: [{network: front}]}
defense: {tier: D2, telemetry: [{source: db, collector: log, sink: web}]}
`,
  challenges: `challenges:
  - id: one
    prompt: Break into web.
    goals:
      - {id: a, type: flag, host: web, path: /flag}
      - {id: b, type: detection, collector: web, signal: x}
`,
  collectors: 'collectors:\n  - {name: web, guest: web, source: {kind: file, path: /web}}\n',
  studio: 'positions:\n  web: {x: 1, y: 2} # here\n',
};

const outline = outlineOf(readSource(texts.range).data);

function valid(...operations) {
  const { range, issues } = validateRange(applyOperations(texts, operations).range);
  expect(issues).toEqual([]);
  return range;
}

test('a rename follows every reference and leaves prose and comments alone', () => {
  const follow = (text) =>
    text.replace(/(?<=(name|from|sink|host|guest|collector): |'|^ {2})web/gm, 'www');
  expect(applyOperations(texts, [renameNode('web', 'www')])).toEqual({
    range: follow(texts.range),
    challenges: follow(texts.challenges),
    collectors: follow(texts.collectors),
    studio: follow(texts.studio),
  });
});

test('a name that YAML would retype stays a name', () => {
  expect(valid(renameNode('front', 'no'), renameNode('db', '1.10')).hosts[1].name).toBe('1.10');
});

test.each([
  ['back', /is taken/],
  ['Web Server', /cannot be a name/],
])('renaming to %s is refused', (name, message) => {
  expect(() => applyOperations(texts, [renameNode('web', name)])).toThrow(message);
});

test('a rename is refused while a file that may refer to the node cannot be read', () => {
  const broken = { ...texts, challenges: 'challenges: [' };
  expect(() => applyOperations(broken, [renameNode('web', 'www')])).toThrow(/challenges.yaml/);
});

test('deleting a guest takes its references, and spares those who merged from it', () => {
  const range = valid(deleteNodes(['web']));
  expect(range.hosts).toMatchObject([{ name: 'db', image: 'debian' }]);
  expect(range.routers[0].acl).toMatchObject([{ to: 'db' }]);
  expect(range.networks[0].dns).toEqual({ records: [], authoritative: [] });
});

test('new interfaces pin an address only where their peers do', () => {
  expect(valid(addHost('app', ['front', 'back'])).hosts[2].interfaces).toEqual([
    { network: 'front', ip: '10.1.1.11' },
    { network: 'back' },
  ]);
  expect(valid(reconnect('db', 'back', 'front')).hosts[1].interfaces[0].ip).toBe('10.1.1.11');
});

test('a second router leaves the first as the gateway', () => {
  const range = valid(addRouter('spare', ['front']), connect('spare', 'back'));
  expect(range.networks.map(({ gateway }) => gateway)).toEqual(['gate', 'gate']);
});

test('disconnecting undoes connecting', () => {
  expect(applyOperations(texts, [connect('web', 'back'), disconnect('web', 'back')])).toEqual(
    texts,
  );
});

test('a new subnet carries its pinned addresses and rules along', () => {
  const range = valid(setSubnet('front', '172.16.5.0/24'));
  expect(range.hosts[0].interfaces[0].ip).toBe('172.16.5.10');
  expect(range.routers[0].acl[1].from).toBe('172.16.5.0/24');
});

test('the attacker moves between a host and a box', () => {
  expect(valid(placeAttacker('db')).attacker.host).toBe('db');
  expect(valid(placeAttacker('db'), placeAttacker('back')).attacker.interfaces).toEqual([
    { network: 'back' },
  ]);
});

test('a denial goes ahead of the rules that would hide it', () => {
  const rule = { from: 'front', to: 'db', action: 'deny', services: ['tcp/5432'] };
  expect(valid(addRule('gate', rule)).routers[0].acl[0]).toEqual({
    from: 'front',
    to: 'db',
    deny: ['tcp/5432'],
  });
  expect(routersBetween(outline, 'web', 'db')).toEqual(['gate']);
  expect(routersBetween(outline, 'web', 'attacker')).toEqual([]);
});

test('a pasted copy gets its own names, subnets and addresses', () => {
  const range = valid(pasteNodes(copyNodes(texts.range, ['front', 'back', 'gate'])));
  expect(range.networks[2]).toMatchObject({
    name: 'front-2',
    cidr: '10.1.3.0/24',
    dns: { authoritative: ['web-2'] },
  });
  expect(range.hosts[2].interfaces).toEqual([{ network: 'front-2', ip: '10.1.3.10' }]);
  expect(range.routers[1].acl[0]).toMatchObject({ from: 'web-2', to: 'back-2' });
  expect(valid(pasteNodes(copyNodes(texts.range, ['web']))).hosts[2].interfaces[0].ip).toBe(
    '10.1.1.11',
  );
});

test('a copy keeps its comments, in a file of another style too', () => {
  const commented = `hosts:
    # The one that is attacked.
    -   name: web  # public
        os: {type: linux}
        image: 'debian'
        interfaces:
            # Pinned for the DNS record.
            - {network: front, ip: 10.1.1.10}
`;
  const { range } = applyOperations(texts, [pasteNodes(copyNodes(commented, ['web']))]);
  expect(range).toContain(`
  # The one that is attacked.
  -   name: web-2  # public
      os: {type: linux}
      image: 'debian'
      interfaces:
          # Pinned for the DNS record.
          - {network: front, ip: 10.1.1.11}
`);
});

test('a pasted guest keeps its address and MAC only while they are free', () => {
  const pinned = { network: 'front', ip: '10.1.1.77', mac: '52:54:00:aa:00:01' };
  const host = { name: 'nas', os: { type: 'linux' }, image: 'debian', interfaces: [pinned] };
  const paste = pasteNodes(JSON.stringify({ hosts: [host] }));
  const { hosts } = validateRange(applyOperations(texts, [paste, paste]).range).range;
  expect(hosts.slice(2).map(({ interfaces }) => interfaces)).toEqual([
    [pinned],
    [{ network: 'front', ip: '10.1.1.11' }],
  ]);
});

test('positions go to the side file alone', () => {
  const placed = applyOperations({ ...texts, studio: '' }, [
    placeNodes(new Map([['no', { x: 1.4, y: -2 }]])),
  ]);
  expect(placed).toEqual({ ...texts, studio: 'version: 1\npositions:\n  "no": { x: 1, y: -2 }\n' });
});

test('what is next free', () => {
  expect(nextFreeName('dc09', new Set(['dc09', 'dc10']))).toBe('dc11');
  expect(nextFreeName('server-switch', new Set(['server-switch']), true)).toBe('server-swi2');
  expect(nextFreeSubnet(['10.0.2.0/23', '10.0.1.0/24'])).toBe('10.0.4.0/24');
  expect(nextFreeSubnet(['192.168.255.0/24'])).toBe('10.0.0.0/24');
  expect(nextFreeAddress('10.0.0.0/30', 'host', new Set(['10.0.0.1']))).toBe('10.0.0.2');
  expect(nextFreeAddress('10.0.0.0/30', 'host', new Set(['10.0.0.1', '10.0.0.2']))).toBeUndefined();
});
