import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { shippedPath } from '../../../core/base/installation.ts';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';

function verify(...args: string[]) {
  const command = [CLI_SCRIPT, 'evidence', 'verify', 'record-v1', ...args];
  return spawnSync(process.execPath, command, {
    cwd: shippedPath('core/storage/record/fixtures'),
    encoding: 'utf8',
  });
}

test('a binding anchors the record', () => {
  const { status, stdout } = verify('--binding', 'binding-v1.json');
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /^This record is unchanged since it was sealed, but it admits 1 gap and it does not say what should have been observed\..*verify: OK\n$/s,
  );
});

test('--strict fails what is not all green, and --shallow leaves integrity unchecked', () => {
  const { status, stdout } = verify('--strict', '--shallow', '--json');
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    ok: false,
    location: 'record-v1',
    badges: { integrity: 'unchecked' },
  });
});

test('a wrong digest is a break, and a malformed one is an error', () => {
  expect(verify('--expect-seal', `host=${'0'.repeat(64)}`)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('BREAK [seal-digest-mismatch]'),
  });
  expect(verify('--expect-seal', 'host')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('[invalid-anchor]'),
  });
});
