/** Checks a sealed eval's signature and, only if that reaches all of it, unpacks it. */
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { errnoOf } from '../../../base/errors.ts';
import { listFolder, readAtMost, readEnd } from '../../../base/files.ts';
import { makeScratch, removeScratch } from '../../../base/scratch.ts';
import type { EvalLog } from '../../../format/eval/log.ts';
import { MAX_HEADER_BYTES, SEALED_NAMES as NAMES } from '../../../format/eval/sealed-layout.ts';
import { type UnpackOptions, unpack } from '../../../storage/archive/unpack.ts';
import { forChecking, trustedKeys } from '../../../storage/keys/key-store.ts';
import { nodePlatform } from '../../../storage/platform.ts';
import type { HeldReceipt } from '../../../verify/eval/inputs.ts';
import type { SealCheck } from '../../../verify/eval/report.ts';
import { checkSeal } from '../../../verify/eval/seal.ts';
import type { PublicKey } from '../../../verify/inputs.ts';
import { anchorsOf, type GivenKey } from '../anchor-origin.ts';
import { heldReceipt, RECEIPT_BYTES } from '../receipt/check-receipt.ts';
import { MAX_LOG_BYTES, parseOwnLog, sortOut } from './sealed-contents.ts';

interface SealedContents {
  /** One of these two: Inspect's own file, or the log of an eval that Range Studio played. */
  logFile?: string;
  log?: EvalLog;
  /** The folder with the plan and the records. No record may be looked for anywhere else. */
  evidence: string;
  receipts: HeldReceipt[];
  /** What is in it outside that folder, and is no part of an eval. */
  unlisted: string[];
}

export interface OpenedSeal {
  seal: SealCheck;
  /** Undefined for a file that is not as it was signed. */
  contents?: SealedContents;
  close(): Promise<void>;
}

export interface SealedOptions extends GivenKey, Pick<UnpackOptions, 'signal' | 'onProgress'> {
  /** The folder that the reviewer named, if the file is one of many in it. */
  opened?: string;
}

async function readReceipt(path: string, key: PublicKey): Promise<HeldReceipt> {
  const bytes = await readAtMost(path, RECEIPT_BYTES).catch((error) => {
    if (errnoOf(error) !== 'EISDIR') throw error;
  });
  return heldReceipt(basename(path), String(bytes), key, nodePlatform);
}

export async function readOwnLog(path: string): Promise<EvalLog> {
  return parseOwnLog(String(await readAtMost(path, MAX_LOG_BYTES)));
}

async function contentsIn(unpacked: string, key: PublicKey): Promise<SealedContents> {
  const root = join(unpacked, NAMES.root);
  const names = await listFolder(root);
  const { log, unlisted } = sortOut(await listFolder(unpacked), names);
  const receipts: HeldReceipt[] = [];
  for (const name of await listFolder(join(root, NAMES.receipts)))
    receipts.push(await readReceipt(join(root, NAMES.receipts, name), key));
  return {
    ...(log === NAMES.ownLog
      ? { log: await readOwnLog(join(root, log)) }
      : { logFile: join(root, log) }),
    evidence: join(root, NAMES.evidence),
    receipts,
    unlisted,
  };
}

/** The SHA-256 of a file from this byte on. */
export async function digestFrom(
  file: string,
  start: number,
  signal?: AbortSignal,
): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file, { start }), hash, { signal });
  return hash.digest('hex');
}

export async function openSealedEval(
  file: string,
  options: SealedOptions = {},
): Promise<OpenedSeal> {
  const { signal, onProgress } = options;
  const anchors = await anchorsOf(options, file, options.opened);
  const { seal, key } = await checkSeal(
    {
      head: await readEnd(file, 'first', MAX_HEADER_BYTES),
      digestFrom: (start) => digestFrom(file, start, signal),
    },
    { ...anchors, trustedKeys: forChecking(await trustedKeys()) },
    nodePlatform,
  );
  if (!key) return { seal, close: async () => {} };
  const unpacked = makeScratch();
  const close = (): Promise<void> => removeScratch(unpacked);
  try {
    await unpack(file, unpacked, { signal, onProgress });
    return { seal, contents: await contentsIn(unpacked, key), close };
  } catch (error) {
    await close();
    throw error;
  }
}
