/**
 * Verdicts on records, kept in the cache so that an eval opens quickly the second time. One is given
 * again only while its files, its kept binding and this program are all as they were. What a log
 * says of a record is never remembered.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { makeFolder, PRIVATE } from '../../base/files.ts';
import { shippedPath, workerPath } from '../../base/installation.ts';
import { sha256 } from '../../base/sha256.ts';
import { verdictsCache } from '../../base/state-paths.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import { keptSeals } from '../../storage/record/binding.ts';
import type { EvalRecord } from '../../verify/eval/inputs.ts';
import type { RecordPlace } from './eval-contents.ts';
import { fingerprint } from './fingerprint.ts';

const KEPT_EVALS = 50;

/** Where one eval's verdicts are kept, and by which program. */
export interface Memory {
  folder: string;
  program: string;
}

export interface RecordRequest extends RecordPlace {
  /** Hold it against the binding that this machine kept for its run, if there is one. */
  useKept: boolean;
}

/** The runs that a record names, and the seals that were kept for them. */
export interface KeptAnchor {
  leaseIds: (string | null)[];
  seals: ExpectedSeals | null;
}

export interface Checked {
  record?: EvalRecord;
  anchor?: KeptAnchor;
}

/** A bundle's entry names its other files by their content, so its own bytes stand for them all. */
function programDigest(): string | undefined {
  const script = workerPath(import.meta.url, 'sample');
  return script.endsWith('.ts') ? fingerprint(shippedPath('core')) : sha256(readFileSync(script));
}

async function forgetOldEvals(): Promise<void> {
  const folders = (await readdir(verdictsCache())).map((name) => verdictsCache(name));
  if (folders.length <= KEPT_EVALS) return;
  const dated = await Promise.all(folders.map(async (path) => ({ path, ...(await stat(path)) })));
  for (const { path } of dated.sort((one, other) => other.mtimeMs - one.mtimeMs).slice(KEPT_EVALS))
    await rm(path, { recursive: true, force: true });
}

/** Undefined where nothing can be kept, as for an account whose home is read-only. */
export async function openMemory(evalName: string): Promise<Memory | undefined> {
  const folder = verdictsCache(sha256(evalName));
  try {
    await makeFolder(folder);
    await utimes(folder, new Date(), new Date());
    await forgetOldEvals();
    const program = programDigest();
    return program ? { folder, program } : undefined;
  } catch {
    return undefined;
  }
}

async function recall(file: string, key: string): Promise<EvalRecord | undefined> {
  try {
    const [digest, text = ''] = readFileSync(file, 'utf8').split('\n');
    // The digest covers the text too, so that a torn or damaged file is only a miss.
    if (digest !== sha256(key + text)) return undefined;
    const { record, anchor } = JSON.parse(text) as Checked;
    const seals = anchor && ((await keptSeals(anchor.leaseIds)) ?? null);
    return isDeepStrictEqual(seals, anchor?.seals) ? record : undefined;
  } catch {
    return undefined;
  }
}

/** The remembered verdict, or else that of `check`, which is then remembered. It blocks. */
export async function rememberedOr(
  request: RecordRequest,
  { folder, program }: Memory,
  check: () => Promise<Checked>,
): Promise<EvalRecord | undefined> {
  const began = Date.now();
  const files = fingerprint(request.location, began);
  if (files === undefined) return (await check()).record;
  const key = JSON.stringify([program, files, request]);
  const file = join(folder, sha256(request.location));
  const remembered = await recall(file, key);
  if (remembered) return remembered;
  const { record, anchor } = await check();
  // What could not be read may be readable next time, and what changed meanwhile is not what was checked.
  if (
    record &&
    record.verdict.result !== 'skipped' &&
    fingerprint(request.location, began) === files
  ) {
    const text = JSON.stringify({ record, anchor });
    try {
      writeFileSync(file, `${sha256(key + text)}\n${text}`, { mode: PRIVATE.file });
    } catch {
      // It will be checked again.
    }
  }
  return record;
}
