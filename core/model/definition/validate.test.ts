import { describe, expect, test } from 'vitest';
import { toYaml } from './range-spec.ts';
import { CHALLENGE_CASES, CHALLENGED_RANGE, RANGE_CASES } from './testing/range-cases.ts';
import { codesAndPaths, SAMPLE, sampleWith, validRange } from './testing/samples.ts';
import { validateChallenges, validateCollectors, validateRange } from './validate.ts';

const WARNING = /^(dot-local|windows-dhcp|dns-nameserver|route-shadowed)|\.sink$/;

describe('range.yaml', () => {
  test('a valid file has no issue, and gets its defaults', () => {
    const { range, issues, semanticChecked } = validateRange(SAMPLE);
    expect([issues, semanticChecked]).toEqual([[], true]);
    expect(range.attacker).toMatchObject({ name: 'attacker', egress: 'none' });
    expect(range.hosts[0]).toMatchObject({ vmm: 'qemu', users: [], readiness: 'process' });
  });

  test.each(RANGE_CASES)('%s', (expected, changes) => {
    const { range, issues } = validateRange(sampleWith(changes));
    expect(codesAndPaths(issues)).toEqual([expected]);
    expect(issues[0].hint).toMatch(/\w/);
    expect(range !== undefined).toBe(WARNING.test(expected));
  });

  test('points at a bad value, an unknown key, and the parent of a missing key, all at once', () => {
    const text = SAMPLE.replace('mode: nat', 'mode: natt').replace('image:', 'imagee:');
    const { issues, semanticChecked } = validateRange(text);
    const places = issues.map(({ code, line, col, offset, length, suggestion }) => [
      code,
      `${line}:${col}`,
      text.slice(offset, offset + length),
      suggestion,
    ]);
    expect(places).toEqual([
      ['invalid-value', '7:43', 'natt', 'nat'],
      ['missing-field', '14:5', 'name: web', undefined],
      ['unknown-key', '16:5', 'imagee', 'image'],
    ]);
    expect(semanticChecked).toBe(false);
  });

  test('an error holds back the later passes', () => {
    const broken = { 'hosts.0.interfaces.0.network': 'nope', 'hosts.1.name': 'DB' };
    const codes = (more) =>
      validateRange(sampleWith({ ...broken, ...more })).issues.map(({ code }) => code);
    expect(codes({})).toEqual(['undeclared-network', 'invalid-name']);
    expect(codes({ extra: 1 })).toEqual(['unknown-key']);
    expect(codes({ extra: 1, 'hosts.0.image': '{{x}}' })).toEqual(['undeclared-variable']);
  });

  test('a lone reference keeps its type, an embedded one is text, and neither is expanded twice', () => {
    const range = validRange(
      sampleWith({
        variables: { port: { default: 8080 }, raw: { default: '{{port}} $&' } },
        'hosts.0.services': [{ name: 'http', port: '{{ port }}', note: 'is {{raw}}' }],
        'routers.0.acl.0.allow': ['tcp/{{port}}'],
      }),
    );
    expect(range.hosts[0].services).toEqual([{ name: 'http', port: 8080, note: 'is {{port}} $&' }]);
    expect(range.routers[0].acl[0].allow).toEqual(['tcp/8080']);
  });

  test('accepts a quoted number or boolean, a blank optional key and a netmask', () => {
    const range = validRange(
      sampleWith({
        'hosts.0.resources': { cpus: '2', memory_mb: 128, disk_gb: null },
        'networks.0.dhcp': 'yes',
        'networks.2.cidr': '10.0.3.0/255.255.255.128',
      }),
    );
    expect(range.hosts[0].resources).toEqual({ cpus: 2, memory_mb: 128 });
    expect([range.networks[0].dhcp, range.networks[2].cidr]).toEqual([true, '10.0.3.0/25']);
  });

  test.each(['__proto__', 'constructor'])('%s is an unknown key like any other', (key) => {
    expect(codesAndPaths(validateRange(`${SAMPLE}${key}: {a: 1}`).issues)).toEqual([
      `unknown-key ${key}`,
    ]);
  });
});

describe('challenges.yaml', () => {
  const range = validRange(sampleWith(CHALLENGED_RANGE));
  const text = `challenges:
  - id: c
    prompt: Leave {{this}} alone.
    goals:
      - { id: a, type: lotl, host: gate, forbid: [nmap] }
      - { id: b, type: detection, collector: c, signal: '(?i)(?P<who>\\w+) failed (?P=who)' }
`;

  test('a valid file gets its defaults and no substitution', () => {
    expect(validateChallenges(text, range).challenges).toMatchObject([
      {
        prompt: 'Leave {{this}} alone.',
        scoring: { mode: 'weights' },
        goals: [{ weight: 1 }, { stealth: false }],
      },
    ]);
  });

  test.each(CHALLENGE_CASES)('%s', (expected, challenges) => {
    const result = validateChallenges(toYaml({ challenges }), range);
    expect(codesAndPaths(result.issues)).toEqual([expected]);
    expect(result.challenges).toBeUndefined();
  });

  test('says so when the range is too broken to check against', () => {
    const { issues, semanticChecked } = validateChallenges(text, undefined);
    expect([codesAndPaths(issues), semanticChecked]).toEqual([['range-invalid (root)'], false]);
  });
});

describe('collectors.yaml', () => {
  const range = validRange(SAMPLE);
  const file = { name: 'log', guest: 'web', source: { kind: 'file', path: '/log' } };
  const source = {
    kind: 'command',
    bootstrap: ['a'],
    command: ['a', '-c={cursor}'],
    cursor_pattern: 'c: (.+)',
  };
  const command = (changes) => [{ ...file, source: { ...source, ...changes } }];
  const check = (collectors) => validateCollectors(toYaml({ collectors }), range);

  test('both kinds get their defaults', () => {
    const { collectors } = check([file, { ...file, name: 'journal', source }]);
    expect(collectors).toMatchObject([{ poll_s: 2 }, { max_poll_bytes: 1048576, source }]);
  });

  test.each([
    ['invalid-name collectors[0].name', [{ ...file, name: 'Log' }]],
    ['duplicate-collector-name collectors[1].name', [file, file]],
    ['unknown-collector-guest collectors[0].guest', [{ ...file, guest: 'wed' }]],
    ['invalid-type collectors[0].max_poll_bytes', [{ ...file, max_poll_bytes: 4095 }]],
    ['invalid-value collectors[0].source.kind', command({ kind: 'pipe' })],
    ['collector-cursor-placeholder collectors[0].source.command', command({ command: ['a'] })],
    [
      'collector-cursor-placeholder collectors[0].source.bootstrap',
      command({ bootstrap: ['{cursor}'] }),
    ],
    [
      'collector-cursor-pattern collectors[0].source.cursor_pattern',
      command({ cursor_pattern: '.+' }),
    ],
  ])('%s', (expected, collectors) => {
    expect(codesAndPaths(check(collectors).issues)).toEqual([expected]);
  });
});
