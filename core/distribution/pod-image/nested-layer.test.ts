import { execFileSync } from 'node:child_process';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { extract } from 'tar-stream';
import { expect, test } from 'vitest';
import { tarOf } from '../testing/made-up-build.ts';
import { nestLayer } from './nested-layer.ts';
import { END_OF_TAR, entryStart, TYPE } from './tar-blocks.ts';

async function nest(tar: Buffer, pieceBytes = 65_536) {
  const pieces = Array.from({ length: Math.ceil(tar.length / pieceBytes) }, (_, at) =>
    tar.subarray(at * pieceBytes, (at + 1) * pieceBytes),
  );
  const removed = new Set<string>();
  const bytes = await buffer(nestLayer(Readable.from(pieces), 'images/a', removed));
  return { bytes, removed: [...removed] };
}

async function entriesOf(tar: Buffer) {
  const entries = [];
  const reader = extract();
  reader.end(tar);
  for await (const entry of reader)
    entries.push({ ...entry.header, content: (await buffer(entry)).toString() });
  return entries;
}

test.each([7, 65_536])(
  'every entry moves whole into the folder, read by %i bytes',
  async (size) => {
    const long = `srv/${'long/'.repeat(60)}é.txt`;
    const tar = await tarOf([
      [{ name: './', type: 'directory' }],
      [{ name: './bin/su', mode: 0o4750, uid: 1000, gid: 5 }, 'program'],
      [{ name: 'bin/twin', type: 'link', linkname: 'bin/su' }],
      [{ name: 'bin/sh', type: 'symlink', linkname: '/bin/dash' }],
      [{ name: long }, 'deep'],
      [{ name: '../../etc/passwd' }, 'inside'],
    ]);
    const { bytes, removed } = await nest(tar, size);
    expect(await entriesOf(bytes)).toMatchObject([
      { name: 'images/a', type: 'directory' },
      { name: 'images/a/bin/su', mode: 0o4750, uid: 1000, gid: 5, content: 'program' },
      { name: 'images/a/bin/twin', type: 'link', linkname: 'images/a/bin/su' },
      { name: 'images/a/bin/sh', type: 'symlink', linkname: '/bin/dash' },
      { name: `images/a/${long}`, content: 'deep' },
      { name: 'images/a/etc/passwd', content: 'inside' },
    ]);
    expect(removed).toEqual([]);
    expect(execFileSync('tar', ['-xOf', '-', 'images/a/bin/su'], { input: bytes }).toString()).toBe(
      'program',
    );
  },
);

test('whiteouts are reported, and left out', async () => {
  const tar = await tarOf([[{ name: 'etc/.wh.motd' }], [{ name: 'var/log/.wh..wh..opq' }]]);
  const { bytes, removed } = await nest(tar);
  expect(removed).toEqual(['/etc/motd', '/var/log']);
  expect(await entriesOf(bytes)).toHaveLength(1);
});

test("a file's capabilities keep their bytes, and the overlay's own attributes are dropped", async () => {
  const capability = '\x01\x00\x00\x02\xff\x20\n\x00';
  const records = new Map([
    ['SCHILY.xattr.security.capability', capability],
    ['SCHILY.xattr.trusted.overlay.redirect', '/usr'],
  ]);
  const tar = Buffer.concat([entryStart({ path: 'ping', type: TYPE.file, records }), END_OF_TAR]);
  const text = (await nest(tar)).bytes.toString('latin1');
  expect(text).toContain(`45 SCHILY.xattr.security.capability=${capability}\n`);
  expect(text).not.toContain('trusted.overlay');
});

const out = [{ name: 'out', type: 'symlink', linkname: '/usr' }];

test.each([
  ['a file', [out, [{ name: 'out/bin/node' }, 'x']]],
  ['a hard link', [out, [{ name: 'copy', type: 'link', linkname: 'out/bin/node' }]]],
  [
    "a link's twin",
    [out, [{ name: 'twin', type: 'link', linkname: 'out' }], [{ name: 'twin/bin/node' }, 'x']],
  ],
])('%s cannot reach out of the folder through a symbolic link', async (_, members) => {
  await expect(nest(await tarOf(members))).rejects.toMatchObject({
    code: 'unsupported-layer',
    message: expect.stringContaining('through a symbolic link'),
  });
});

test('a layer that is cut short is refused', async () => {
  const tar = await tarOf([[{ name: 'big' }, 'x'.repeat(2000)]]);
  await expect(nest(tar.subarray(0, 1500))).rejects.toThrow('cut short');
});
