/** What the evidence, receipt and keys verbs read from files and from the keyboard. */

import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { liesIn } from '../../core/analysis/review/anchor-origin.ts';
import { bindingsText, readBindings } from '../../core/analysis/review/eval-log/eval-log.ts';
import { certificatesIn } from '../../core/base/certificates.ts';
import type { ErrorCode } from '../../core/base/error-codes.ts';
import { StudioError } from '../../core/base/errors.ts';
import { readAtMost, unlessMissing } from '../../core/base/files.ts';
import { setting } from '../../core/base/settings.ts';
import { decodeUnicode } from '../../core/base/unicode.ts';
import { sealsFromBinding, sealsFromPairs } from '../../core/format/record/binding.ts';
import type { ExpectedSeals } from '../../core/format/record/format.ts';
import { LIMITS } from '../../core/format/record/limits.ts';

async function readBytes(
  file: string,
  limit: number,
  code: ErrorCode,
  hint: string,
): Promise<Buffer> {
  const found = await unlessMissing(stat(file));
  if (!found) throw new StudioError(code, `${file} does not exist.`, hint);
  const bytes = found.isDirectory() ? undefined : await readAtMost(file, limit);
  if (!bytes) {
    throw new StudioError(code, `${file} is not a file of at most ${limit} bytes.`, hint);
  }
  return bytes;
}

/** Of a file that a program wrote. */
export async function readText(...args: Parameters<typeof readBytes>): Promise<string> {
  return decodeUnicode(await readBytes(...args));
}

/** Of a file that a person saved. */
export async function readSavedText(file: string, limit: number, hint: string): Promise<string> {
  const { decodeText } = await import('../../core/base/decode.ts');
  return decodeText(await readBytes(file, limit, 'invalid-input', hint)).text;
}

export async function readKeyFile(file: string): Promise<string> {
  // Its ciphers and schemas are slow to load, and most checks need no key.
  return readText(file, LIMITS.keyBytes, 'invalid-key', 'Name a key file, such as cosign writes.');
}

export async function readTimestampRoots(
  file?: string,
  evidence?: string,
): Promise<string | undefined> {
  if (file === undefined) return undefined;
  const hint = 'Get the root certificate from the authority itself.';
  if (evidence !== undefined && (await liesIn(evidence, file)))
    throw new StudioError('invalid-anchor', `${file} came with the evidence.`, hint);
  return (await certificatesIn(file, 'invalid-anchor')).join('');
}

/** What opens an archive that was encrypted with age. */
export async function archiveSecret(identityFile?: string): Promise<string | undefined> {
  return identityFile === undefined ? setting('PASSPHRASE') : readKeyFile(identityFile);
}

export const collect = (value: string, values: string[] = []): string[] => [...values, value];

export async function expectedSeals(
  pairs: string[] = [],
  binding?: string,
  record?: string,
): Promise<ExpectedSeals> {
  if (binding === undefined) return sealsFromPairs(pairs);
  const hint = 'Name the JSON that `down --json` printed, or an eval log.';
  const samples = await readBindings(binding);
  const json = samples
    ? bindingsText(samples)
    : await readText(binding, LIMITS.bindingBytes, 'invalid-anchor', hint);
  const seals = sealsFromBinding(json, record && resolve(record));
  return sealsFromPairs([...Object.entries(seals).map((pair) => pair.join('=')), ...pairs]);
}

async function askHidden(prompt: string): Promise<string> {
  const output = new Writable({ write: (_bytes, _encoding, done) => done() });
  const keyboard = createInterface({ input: process.stdin, output, terminal: true });
  process.stderr.write(prompt);
  try {
    return await keyboard.question('');
  } finally {
    keyboard.close();
    process.stderr.write('\n');
  }
}

/** Never a flag: arguments show in process listings and shell histories. */
export async function keyPassword({ confirm = false } = {}): Promise<string> {
  const given = setting('KEY_PASSWORD') ?? process.env.COSIGN_PASSWORD;
  if (given !== undefined) return given;
  if (!process.stdin.isTTY) {
    const message = "The key's password is needed, and there is no terminal to ask at.";
    throw new StudioError('password-needed', message, 'Set RANGE_STUDIO_KEY_PASSWORD.');
  }
  const password = await askHidden('Password for the key: ');
  if (!confirm || password === (await askHidden('Again: '))) return password;
  throw new StudioError('wrong-password', 'The two passwords differ.', 'Try again.');
}
