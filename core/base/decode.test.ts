import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { decodeText } from './decode.ts';
import { CLI_SCRIPT } from './testing/command-line.ts';

const PROSE = 'Find the flag that is in the home of the user and then send it to the host. ';

test.each([
  ['nothing', ''],
  ['one letter', 'a'],
  ['the opening of a picture', 'BM_HOST=café\n'],
  ['colour codes', '\x1b[1mok\x1b[0m\x07\x01'],
  ['a declaration of another encoding', '# coding: cp1252\nname: é\n'],
  ['one accent after much English', `${PROSE.repeat(4000)}é\n`],
])('UTF-8 with %s is read as UTF-8', (_, text) => {
  expect(decodeText(Buffer.from(text))).toEqual({
    text,
    encoding: 'utf-8',
    hasByteOrderMark: false,
  });
});

test.each(['', PROSE.repeat(4000)])(
  'Windows-1252 is read wherever it first shows (%#)',
  (start) => {
    const bytes = Buffer.from(`${start}\x93caf\xe9\x94 \x96 \x805\n`, 'latin1');
    expect(decodeText(bytes).text).toBe(`${start}“café” – €5\n`);
  },
);

// The bundle leaves parts of the detector out.
test('the command line reads Windows-1252', () => {
  const folder = mkdtempSync(join(tmpdir(), 'decode-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'range.yaml'), 'caf\xe9\x80: 1\n', 'latin1');
  const { stdout } = spawnSync(process.execPath, [CLI_SCRIPT, 'validate', folder, '--json']);
  expect(String(stdout)).toContain('café€');
});
