/** A sealed eval, or Inspect's log with its records, as `checkEval` takes them. */
import { asEvalRecord } from '../../core/analysis/eval/record-facts.ts';
import { gather, unreadable } from '../../core/analysis/review/eval-log/gather-log.ts';
import type { LogFile } from '../../core/analysis/review/eval-log/log-file.ts';
import { heldReceipt, RECEIPT_BYTES } from '../../core/analysis/review/receipt/check-receipt.ts';
import {
  MAX_LOG_BYTES,
  parseOwnLog,
  sortOut,
} from '../../core/analysis/review/sealed-eval/sealed-contents.ts';
import { StudioError } from '../../core/base/errors.ts';
import { utf8 } from '../../core/base/lines.ts';
import type { EvalLog } from '../../core/format/eval/log.ts';
import {
  HEADER_END,
  HEADER_START,
  MAX_HEADER_BYTES,
  MAX_PLAN_BYTES,
  SEALED_NAMES as NAMES,
  PLAN_FILE,
} from '../../core/format/eval/sealed-layout.ts';
import { isLitter } from '../../core/format/litter.ts';
import { PLAN_TIMESTAMP_FILE } from '../../core/format/timestamp.ts';
import { allowanceOf } from '../../core/storage/archive/rules.ts';
import { alteredReport, checkEval } from '../../core/verify/eval/check-eval.ts';
import {
  checkPlanTimestamp,
  type EvalInput,
  type EvalRecord,
  type HeldReceipt,
  readPlan,
  unreadableRecord,
} from '../../core/verify/eval/inputs.ts';
import type { EvalReport } from '../../core/verify/eval/report.ts';
import { checkSeal } from '../../core/verify/eval/seal.ts';
import type { Anchors } from '../../core/verify/inputs.ts';
import { unpack } from '../files/archive.ts';
import { type Bytes, heldBytes, partOf, readInBlocks, streamOf } from '../files/bytes.ts';
import { contentOf, Folder, headOf } from '../files/folder.ts';
import { spool } from '../files/spool.ts';
import { nameOf, zipEntries } from '../files/zip.ts';
import { browserPlatform, digestOf } from './platform.ts';
import { type Progress, verifyFolder } from './verify-folder.ts';

function logFileOf(file: Bytes, path: string): LogFile {
  const bytes = readInBlocks(file);
  return {
    ...bytes,
    path,
    async *members() {
      for await (const entry of zipEntries(bytes)) {
        const {
          offset,
          compressionMethod: method,
          compressedSize: packedSize,
          uncompressedSize: size,
        } = entry;
        yield [nameOf(entry), { offset, method, packedSize, size }];
      }
    },
    async inflate(packed, limit) {
      const stream = streamOf(heldBytes(packed as Uint8Array<ArrayBuffer>));
      const plain = await spool(
        stream.pipeThrough(new DecompressionStream('deflate-raw')),
        (size) => {
          if (size > limit) throw new RangeError('It is too large.');
        },
      );
      return plain.read(0, plain.size);
    },
  };
}

export function readLog(file: Bytes, path: string): Promise<EvalLog> {
  return gather(logFileOf(file, path)).catch((error) => {
    throw unreadable(path, error);
  });
}

async function recordIn(folder: Folder, name: string, progress: Progress): Promise<EvalRecord> {
  try {
    // `checkEval` holds an eval with anything withheld to a signature.
    const options = { format: 'record', acceptsWithheld: true } as const;
    return await asEvalRecord(await verifyFolder(folder, name, {}, options, progress));
  } catch (error) {
    if (!(error instanceof StudioError)) throw error;
    return unreadableRecord(name, error.message);
  }
}

/** From the folder with an eval's plan and records. */
export async function evidenceIn(
  folder: Folder,
  anchors: Anchors,
  progress: Progress,
): Promise<Omit<EvalInput, 'log'>> {
  const records: EvalRecord[] = [];
  const unlisted: string[] = [];
  const files = new Map<string, Uint8Array>();
  for (const name of folder.names.filter((one) => !isLitter(one))) {
    const record = folder.folder(name);
    if (record) records.push(await recordIn(record, name, progress));
    else if (![PLAN_FILE, PLAN_TIMESTAMP_FILE].includes(name)) unlisted.push(name);
    // One that is too large counts as damaged.
    else files.set(name, (await contentOf(folder.file(name), MAX_PLAN_BYTES)) ?? new Uint8Array());
  }
  const planBytes = files.get(PLAN_FILE);
  const plan = planBytes && readPlan(planBytes, browserPlatform.hash);
  return {
    plan,
    records,
    unlisted,
    ...(await checkPlanTimestamp(plan, files.get(PLAN_TIMESTAMP_FILE), anchors)),
  };
}

const textOf = async (file: Bytes | undefined, limit: number): Promise<string> =>
  utf8.decode(await contentOf(file, limit));

/** Nothing is unpacked unless the signature reaches all of it. */
export async function verifySealed(
  file: Bytes,
  path: string,
  anchors: Anchors,
  progress: Progress,
): Promise<EvalReport> {
  const from = (start: number): Bytes => partOf(file, start, file.size - start);
  const digestFrom = (start: number): Promise<string> =>
    digestOf(from(start), (bytes) => progress('Checking the signature', bytes));
  const { seal, key } = await checkSeal(
    { head: await file.read(0, MAX_HEADER_BYTES), digestFrom },
    anchors,
    browserPlatform,
  );
  if (!key) return alteredReport(seal);
  // The header is a gzip member of its own, and a browser reads only one.
  const start =
    (await headOf(file, MAX_HEADER_BYTES)).indexOf(HEADER_END, HEADER_START.length) +
    HEADER_END.length;
  const onUnpacked = (bytes: number): void => progress('Unpacking', bytes);
  const top = await unpack(from(start), path, { allowance: allowanceOf(file.size), onUnpacked });
  const root = top.folder(NAMES.root) ?? new Folder();
  const { log: logName, unlisted } = sortOut(top.names, root.names);
  const logFile = root.file(logName) ?? heldBytes(new Uint8Array());
  const log =
    logName === NAMES.ownLog
      ? parseOwnLog(await textOf(logFile, MAX_LOG_BYTES))
      : await readLog(logFile, `in ${path}`);
  const receipts: HeldReceipt[] = [];
  for (const name of root.folder(NAMES.receipts)?.names ?? []) {
    const text = await textOf(root.file(`${NAMES.receipts}/${name}`), RECEIPT_BYTES);
    receipts.push(await heldReceipt(name, text, key, browserPlatform));
  }
  const evidence = await evidenceIn(root.folder(NAMES.evidence) ?? new Folder(), anchors, progress);
  return checkEval({
    ...evidence,
    log,
    seal,
    receipts,
    unlisted: [...unlisted, ...(evidence.unlisted ?? [])],
  });
}
