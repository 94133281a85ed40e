import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { afterAll, expect, test } from 'vitest';
import { verifyEvidence } from '../../analysis/review/verify-evidence.ts';
import { shippedPath } from '../../base/installation.ts';
import { sha256 } from '../../base/sha256.ts';
import { damagedBytes, expectCoded } from '../../base/testing/damage.ts';
import { scratchHome } from '../vault/testing/sample.ts';
import { unpack } from './unpack.ts';

const home = scratchHome(afterAll);
const archive = join(home, 'archive');
const tryUnpack = () => unpack(archive, mkdtempSync(join(home, 'into-')));

async function writeTar(...members): Promise<void> {
  const tar = pack();
  for (const header of members) tar.entry(header, header.linkname ? '' : 'text');
  tar.finalize();
  writeFileSync(archive, gzipSync(await buffer(tar)));
}

/** Python writes the zips, so that ours is not the only reading of the format. */
function writeZip(statements: string): void {
  const script = `import sys, zipfile, pathlib\nwith zipfile.ZipFile(sys.argv[1], 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as z:\n  ${statements}`;
  execFileSync('python3', ['-W', 'ignore', '-c', script, archive], {
    cwd: shippedPath('core/storage/record/fixtures'),
  });
}

test('a zipped record verifies inside a wrapping folder, with litter beside it', async () => {
  writeZip(
    `[z.write(p, f'sent/{p}') for p in pathlib.Path('record-v1').rglob('*')]; z.writestr('__MACOSX/sent/._x', 'x'); z.writestr('sent/record-v1/.DS_Store', 'x')`,
  );
  expect(await verifyEvidence(archive)).toMatchObject({
    ok: true,
    format: 'record',
    location: archive,
    problems: [],
  });
}, 30_000);

test('a zip whose directory is said to lie past 2^53 is invalid', async () => {
  const locator = '504b0607 00000000 0000000000008000 01000000';
  const end = '504b0506 0000 0000 ffff ffff ffffffff ffffffff 0000';
  writeFileSync(archive, Buffer.from(`504b0304 ${locator} ${end}`.replaceAll(' ', ''), 'hex'));
  await expect(tryUnpack()).rejects.toMatchObject({ code: 'invalid-archive' });
});

test('a tar whose size field cannot be read is invalid', async () => {
  await writeTar({ name: 'a' });
  const tar = gunzipSync(readFileSync(archive));
  tar[124] = 0xf7;
  const checksum = tar
    .fill(' ', 148, 156)
    .subarray(0, 512)
    .reduce((sum, byte) => sum + byte, 0);
  tar.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
  writeFileSync(archive, tar);
  await expect(tryUnpack()).rejects.toThrow('no valid size');
});

test('any damaged zip or tar is unpacked, or refused', async () => {
  writeZip(`z.open('a/b', 'w', force_zip64=True).close(); z.writestr('a/c', 'text' * 50)`);
  const zip = readFileSync(archive);
  await writeTar({ name: `a/${'b'.repeat(120)}` }, { name: 'c' });
  const gzip = readFileSync(archive);
  await expectCoded(damagedBytes([zip, gzip, gunzipSync(gzip)], 3), 100, (bytes) => {
    writeFileSync(archive, bytes);
    return tryUnpack();
  });
});

test.each([
  [[{ name: '../escaped' }], /points outside/],
  [[{ name: `${home}/escaped` }], /points outside/],
  [[{ name: 'a', type: 'symlink', linkname: '..' }, { name: 'a/escaped' }], /a link/],
  [[{ name: 'a', type: 'link', linkname: 'b' }], /a link/],
  [[{ name: 'a' }, { name: './a' }], /one name twice/],
])('a tar of %j is refused', async (members, why) => {
  await writeTar(...members);
  await expect(tryUnpack()).rejects.toMatchObject({
    code: 'unsafe-archive',
    message: expect.stringMatching(why),
  });
  expect(readdirSync(home)).not.toContain('escaped');
});

test.each([
  ["z.writestr('..\\\\escaped', 'x')", 'unsafe-archive'],
  [
    "i = zipfile.ZipInfo('a'); i.external_attr = 0o120777 << 16; z.writestr(i, '..')",
    'unsafe-archive',
  ],
  ["z.writestr('bomb', bytes(270 << 20))", 'archive-too-large'],
])(
  'a zip made by %s is refused',
  async (statements, code) => {
    writeZip(statements);
    await expect(tryUnpack()).rejects.toMatchObject({ code });
  },
  30_000,
);

test('an archive that was cut short anywhere says so', async () => {
  const whole = readFileSync(shippedPath('core/storage/vault/fixtures/vault-v1.tar.gz'));
  for (let length = 20; length < whole.length - 8; length += 197) {
    writeFileSync(archive, whole.subarray(0, length));
    await expect(tryUnpack(), String(length)).rejects.toMatchObject({ code: 'invalid-archive' });
  }
}, 15_000);

// Written by 7-Zip. Its second half refers back further than plain Deflate can.
const deflate64 = readFileSync(shippedPath('core/storage/archive/fixtures/deflate64.zip'));

test('a zip in Deflate64 unpacks', async () => {
  const into = mkdtempSync(join(home, 'into-'));
  writeFileSync(archive, deflate64);
  await unpack(archive, into);
  const noise = Array.from({ length: 16 }, (_, index) => sha256(String(index))).join('');
  expect(readFileSync(join(into, 'far'), 'hex')).toBe(noise + '00'.repeat(50_000) + noise);
}, 30_000);

test(
  'a damaged one is unpacked, or refused',
  () =>
    expectCoded(damagedBytes([deflate64], 3), 100, (bytes) => {
      writeFileSync(archive, bytes);
      return tryUnpack();
    }),
  30_000,
);

test('a zip in a method that is not read says to unpack it first', async () => {
  writeZip("z.writestr('a', 'text', zipfile.ZIP_BZIP2)");
  await expect(tryUnpack()).rejects.toMatchObject({
    code: 'unsupported-archive',
    hint: expect.stringContaining('Unpack it yourself'),
  });
});
