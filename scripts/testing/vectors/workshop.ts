/** What the makers of vectors share: keys, authorities, and ways to copy, edit and pack. */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { publicPem } from '../../../core/storage/keys/key-files.ts';
import { makeWritable, newKey } from '../../../core/storage/vault/testing/sample.ts';
import { makeAuthority } from '../../../core/verify/testing/authority.ts';
import { type Vector, vectorPath } from '../../../core/verify/testing/vectors.ts';

export const scratch = mkdtempSync(join(tmpdir(), 'vectors-'));
process.env.RANGE_STUDIO_HOME = join(scratch, 'home');
process.on('exit', () => rmSync(makeWritable(scratch), { recursive: true }));

export const [key, otherKey] = [newKey(), newKey()];
export const [authority, otherAuthority] = ['authority', 'other'].map((name) =>
  makeAuthority(join(scratch, name), { since: '2026-01-01' }),
);
/** Before the run that the sample records are made from. */
export const EARLY = '2026-06-01 12:00:00';
export const KEYED = { key: 'signer.pub' };
export const TIMED = { ...KEYED, timestamp_root: 'authority.pem' };
export const vectors: Vector[] = [];

export function place(path: string): string {
  mkdirSync(dirname(vectorPath(path)), { recursive: true });
  return vectorPath(path);
}

export function writeTrust(): void {
  writeFileSync(place('signer.pub'), publicPem(key));
  writeFileSync(place('authority.pem'), authority.root);
}

export function copyOf(folder: string, name = basename(folder)): string {
  const copy = join(mkdtempSync(join(scratch, 'copy-')), name);
  cpSync(folder, copy, { recursive: true });
  return makeWritable(copy);
}

export const pack = (folder: string): Buffer =>
  execFileSync('tar', [
    '-cz',
    '--sort=name',
    '--owner=0',
    '--group=0',
    '--numeric-owner',
    '-C',
    dirname(folder),
    basename(folder),
  ]);

export function editText(file: string, change: (text: string) => string): void {
  writeFileSync(file, change(readFileSync(file, 'utf8')));
}

export function editJson(file: string, change: (value) => unknown): void {
  const value = JSON.parse(readFileSync(file, 'utf8'));
  change(value);
  writeFileSync(file, JSON.stringify(value));
}

export type Expected = Omit<Vector, 'path'>;
export const failsWith = (problem: string, given = {}): Expected => ({
  ...given,
  result: 'fails',
  problem,
});

/** A copy of the folder, changed, as `NAME.tar.gz`. `change` is handed a way to name its files. */
export async function addFolder(
  name: string,
  folder: string,
  expected: Expected,
  change?: (at: (key: string) => string) => unknown,
) {
  const copy = copyOf(folder);
  await change?.((file) => join(copy, file));
  writeFileSync(place(`${name}.tar.gz`), pack(copy));
  vectors.push({ path: `${name}.tar.gz`, ...expected });
}

export function flipped(bytes: Uint8Array, at: number): Buffer {
  const copy = Buffer.from(bytes);
  copy[at < 0 ? copy.length + at : at] ^= 1;
  return copy;
}
