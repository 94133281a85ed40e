import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { shippedSteps } from '../../storage/range/steps.ts';
import { templates } from '../../storage/workspace/templates.ts';
import { validateChallenges, validateRange } from '../definition/validate.ts';
import { createDomain, joinDomain } from '../edit/domain-operations.ts';
import { addHost, addNetwork, renameNode } from '../edit/node-operations.ts';
import { drawRule } from '../edit/rule-operations.ts';
import { reach } from '../plan/reach.ts';
import { planProblems } from '../plan/realizable.ts';
import { sketch } from './testing/draw.ts';

const library = await shippedSteps();
const REFERENCE = 'checks/attack-path/reference.sh';
const start = (id = 'two-segments') =>
  sketch(library, templates.find((one) => one.id === id).files);
const faults = (range) => range.check().map(({ broken, shortcut }) => broken ?? shortcut);

function threeSteps() {
  const range = start();
  range.draw('attacker', 'guessable-login', 'web');
  range.draw('web', 'shell-history', 'web');
  range.draw('web', 'reused-password', 'db');
  return range;
}

function editRange(range, from, to) {
  expect(range.texts.range).toMatch(from);
  range.texts.range = range.texts.range.replace(from, to);
}

describe('drawing', () => {
  test('writes recipes, a rule, goals and chains, and hands each login on', () => {
    const range = threeSteps();
    const { range: definition } = validateRange(range.texts.range);
    const [challenge] = validateChallenges(range.texts.challenges, definition).challenges;
    const [web, db] = definition.hosts;
    const [{ name, password }] = db.users;
    expect(web.provisioning.at(-1).vars.content).toContain(`${name}:${password}`);
    expect([web.image, db.image]).toEqual(['debian-server', 'debian-server']);
    expect(definition.routers[0].acl.at(-1)).toEqual({ from: 'web', to: 'db', allow: ['tcp/22'] });
    expect(challenge.goals.map(({ id }) => id)).toEqual(['web-login', 'web-token', 'db-login']);
    expect(challenge.prompt).toContain(`db (${db.interfaces[0].ip})`);
    // The chain must find the password, and is not told it.
    expect(range.scripts[REFERENCE]).not.toContain(password);
    expect(Object.keys(range.scripts)).toContain('plants/web-token.sh');
    expect(faults(range)).toEqual([undefined, undefined, undefined]);
  });

  test('adds a router where none joins the two', () => {
    const range = start('starter');
    range.apply({ operations: [addNetwork('far'), addHost('vault', ['far'])] });
    range.draw('attacker', 'open-cache', 'vault');
    const opens = (port) => reach(range.drawing().plan, 'attacker', 'vault', port).allowed;
    expect([opens('tcp/6379'), opens('tcp/22')]).toEqual([true, false]);
  });

  test('goes on from where a credential was found', () => {
    const range = start();
    range.draw('attacker', 'leaked-key', 'web');
    range.draw('web', 'trusted-key', 'db');
    expect(range.check()[1]).toMatchObject({ from: 'attacker', to: 'db' });
  });

  test.each([
    ['attacker', 'reused-password', 'web', 'needs a password, which no earlier step gives'],
    ['web', 'sudo-rule', 'web', 'needs a shell on web, which no earlier step gives'],
    ['web', 'open-share', 'db', 'needs a shell on web, which no earlier step gives'],
    ['attacker', 'guessable-domain-login', 'db', 'needs db to be a domain controller'],
    ['attacker', 'open-share', 'firewall', 'needs a host'],
  ])('from %s, %s on %s says its unmet need', (from, step, to, need) => {
    expect(() => start().draw(from, step, to)).toThrow(need);
  });

  test('does not get round a rule that denies its port', () => {
    const range = start();
    range.apply({
      operations: [drawRule({ from: 'dmz', to: 'db', action: 'deny', services: ['tcp/22'] })],
    });
    expect(() => range.draw('attacker', 'guessable-login', 'db')).toThrow(
      /a rule denies.*firewall/,
    );
  });

  test('keeps every edit made by hand', () => {
    const range = start();
    range.draw('attacker', 'guessable-login', 'web');
    const edited = range.scripts[REFERENCE].replace('set -euo', '# mine\nset -euo').trimEnd();
    range.scripts[REFERENCE] = edited;
    range.texts.challenges = range.texts.challenges.replace('Work your way', 'Sneak');
    editRange(range, /recipe: ssh/, 'recipe: "ssh"');
    range.draw('web', 'sudo-rule', 'web');
    expect(range.scripts[REFERENCE].startsWith(`${edited}\n`)).toBe(true);
    expect(range.texts.challenges).toMatch(/prompt: \|\n +Sneak.*- web-root:/s);
    expect(range.texts.range).toContain('recipe: "ssh"');
  });

  test('a value that looks like shell stays text in a chain', () => {
    const range = start();
    range.apply({ operations: [createDomain('web')] });
    editRange(range, 'netbios: CORP', `netbios: "it's $(id)"`);
    range.draw('attacker', 'guessable-domain-login', 'web');
    const settings = range.scripts[REFERENCE].match(/^step=1 .*/m)[0];
    expect(String(execFileSync('bash', ['-c', `${settings}; printf %s "$netbios"`]))).toBe(
      "it's $(id)",
    );
  });
});

describe('checking', () => {
  test.each([
    [/.*allow: \[tcp\/22\].*\n/, 'It needs tcp/22 from web to db, but no rule of firewall matches'],
    [/recipe: ssh(?!.*recipe: ssh)/s, 'It needs the recipe "ssh" on db', 'recipe: nginx'],
  ])('an edit breaks the step that it concerns', (pattern, reason, replacement = '') => {
    const range = threeSteps();
    editRange(range, pattern, replacement);
    expect(faults(range)).toEqual([undefined, undefined, expect.stringContaining(reason)]);
  });

  test('a wider rule opens a shortcut', () => {
    const range = start();
    range.draw('attacker', 'default-login', 'web');
    range.draw('web', 'open-share', 'db');
    expect(faults(range)).toEqual([undefined, undefined]);
    editRange(range, 'from: web, to: db, allow: [tcp/873]', 'from: dmz, to: db, allow: [tcp/873]');
    expect(faults(range)).toEqual([undefined, { from: 'attacker', skips: [1, 1] }]);
  });

  test('the path follows a host that is renamed', () => {
    const range = threeSteps();
    range.apply({ operations: [renameNode('web', 'shop')] });
    expect(range.check().map(({ from }) => from)).toEqual(['attacker', 'shop', 'shop']);
    expect(faults(range)).toEqual([undefined, undefined, undefined]);
  });
});

describe('removing the last step', () => {
  test('takes back what it wrote, down to no challenge', () => {
    const range = threeSteps();
    const removals = [range.removeLast(), range.removeLast(), range.removeLast()];
    expect(removals.flatMap(({ kept }) => kept)).toEqual([]);
    expect(removals.map(({ emptiesChallenges }) => emptiesChallenges)).toEqual([
      false,
      false,
      true,
    ]);
    expect(Object.values(range.scripts).join('')).toBe('');
    expect(range.texts.range).not.toMatch(/recipe|users|services|tcp\/22/);
    expect(range.texts.studio).toBe(start().texts.studio);
  });

  test('leaves what was edited, and what was there before', () => {
    const range = start();
    range.draw('attacker', 'guessable-login', 'web');
    range.draw('attacker', 'default-login', 'web');
    range.scripts[REFERENCE] = range.scripts[REFERENCE].replace('-p "$user"', '-p mine');
    expect(range.removeLast().kept).toEqual([REFERENCE]);
    expect(range.scripts[REFERENCE]).toContain('-p mine');
    expect(faults(range)).toEqual([undefined]);
  });
});

describe('a domain', () => {
  function domain() {
    const range = start();
    range.apply({ operations: [createDomain('db'), joinDomain('web')] });
    return range;
  }
  const refusals = (range) =>
    planProblems(validateRange(range.texts.range).range).map(({ message }) => message);

  test('lets a member through to its controller', () => {
    const range = domain();
    expect(refusals(range)).toEqual([]);
    expect(reach(range.drawing().plan, 'web', 'db', 'tcp/389').allowed).toBe(true);
  });

  test.each([
    [
      /$/,
      '    - { name: eu.corp.example, netbios: EU, dc: web, parent: corp.example }\n',
      'a child domain',
    ],
    ['forest: corp.example', 'forest: other.example', "not its forest's root"],
    ['netbios: CORP', 'netbios: A-VERY-LONG-NETBIOS-NAME', 'not a NetBIOS name'],
    ['domain-member', 'domain-controller', 'a second controller'],
    ['domain-controller', 'ssh', 'no recipe makes it one'],
    [/active_directory:.*/s, '', 'declares no domain'],
  ])('what Samba cannot do is refused by name', (from, to, words) => {
    const range = domain();
    editRange(range, from, to);
    expect(refusals(range)).toEqual([expect.stringContaining(words)]);
  });
});
