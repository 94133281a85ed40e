import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';
import { SAMPLE } from '../../../core/model/definition/testing/samples.ts';

const cwd = mkdtempSync(join(tmpdir(), 'verbs-'));
const env = { ...process.env, RANGE_STUDIO_HOME: join(cwd, 'home') };
const cli = (...args) =>
  spawnSync(process.execPath, [CLI_SCRIPT, ...args], { cwd, env, encoding: 'utf8' });
afterAll(() => rmSync(cwd, { recursive: true }));

writeFileSync(join(cwd, 'range.yaml'), SAMPLE);
mkdirSync(join(cwd, 'bad'));
writeFileSync(join(cwd, 'bad/range.yaml'), `${SAMPLE}"\\e[2J": 1\n`);

test('validate exits 0 for the current folder, and 1 with positions for a broken file', () => {
  expect(cli('validate')).toMatchObject({ status: 0, stdout: '✓ range.yaml\n' });
  const { status, stdout } = cli('validate', 'bad');
  expect(status).toBe(1);
  expect(stdout).toMatch(/^✗ bad.range.yaml {2}1 error\n +25:1 .*Unknown key/);
  expect(stdout).not.toContain('\x1b');
});

test('validate --json reports every path, even a missing one', () => {
  const reports = JSON.parse(cli('validate', '--json', 'nowhere', 'bad', '.').stdout);
  expect(reports).toMatchObject([
    { path: 'nowhere', valid: false, issues: [{ code: 'definition-not-found' }] },
    { valid: false, semantic_checked: false },
    { path: 'range.yaml', valid: true, semantic_checked: true, issues: [] },
  ]);
  expect(Object.keys(reports[1].issues[0]).join(' ')).toBe(
    'code severity path loc line col message hint',
  );
});

test('schema prints the schema of range.yaml, or of another file', () => {
  expect(JSON.parse(cli('schema').stdout).required).toEqual([
    'range',
    'networks',
    'hosts',
    'attacker',
  ]);
  expect(JSON.parse(cli('schema', 'challenges').stdout).required).toEqual(['challenges']);
});

test('reach exits 0 whether allowed or not, and 1 for an unknown guest', () => {
  const allowed = JSON.parse(cli('reach', '.', 'web', 'db', 'tcp/22', '--json').stdout);
  expect(allowed).toMatchObject({
    allowed: true,
    service: 'tcp/22',
    rule: { router: 'gate', index: 0 },
  });
  expect(cli('reach', '.', 'web', 'db', 'icmp')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^✗ denied/),
  });
  expect(cli('reach', '.', 'web', 'dv', 'icmp')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('unknown-guest'),
  });
  expect(cli('reach', '.').stdout).toMatch(/^attacker +db +tcp\/22 +gate acl\[0\]/m);
});

test('import writes a valid range, and never overwrites one', () => {
  writeFileSync(join(cwd, 'compose.yaml'), 'services: {web: {image: nginx, ports: [80:80]}}');
  const { warnings } = JSON.parse(cli('import', 'compose.yaml', '-o', 'new/lab', '--json').stdout);
  expect(warnings).toContainEqual(
    expect.objectContaining({ kind: 'isolation', path: 'services.web.ports' }),
  );
  expect(cli('validate', 'new/lab').status).toBe(0);
  expect(cli('import', 'compose.yaml', '-o', '.')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('output-exists'),
  });
  expect(readFileSync(join(cwd, 'range.yaml'), 'utf8')).toBe(SAMPLE);
});

test("another tool's verb is wrong usage, and is answered with ours", () => {
  const { status, stderr } = cli('verify', 'record');
  expect([status, stderr]).toEqual([2, expect.stringContaining('Did you mean evidence verify?')]);
});
