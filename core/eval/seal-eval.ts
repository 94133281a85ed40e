/** Makes one signed file of an eval: its log, its plan, every attempt's record, and their receipts. */
import { type KeyObject, randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { EvalContents } from '../analysis/eval/eval-contents.ts';
import { evalKind, readEval } from '../analysis/eval/open-eval.ts';
import { logFormat } from '../analysis/review/eval-log/log-format.ts';
import { issueReceipt, signEnvelope } from '../analysis/review/receipt/receipt.ts';
import { digestFrom } from '../analysis/review/sealed-eval/open-sealed.ts';
import { StudioError } from '../base/errors.ts';
import { isInside, PRIVATE, syncFolder, unlessMissing } from '../base/files.ts';
import type { EvalLog } from '../format/eval/log.ts';
import {
  headerText,
  ownLogSchema,
  SEALED_TYPE,
  type SealedStatement,
} from '../format/eval/sealed.ts';
import { SEALED_NAMES as NAMES, PLAN_FILE } from '../format/eval/sealed-layout.ts';
import { STATEMENT_TYPE } from '../format/receipt/statement.ts';
import { baseName } from '../format/source.ts';
import { keyId, publicPem } from '../storage/keys/key-files.ts';
import { openRecord } from '../storage/record/open-record.ts';
import { type PackedFile, packedFrom, packFiles } from '../storage/vault/pack.ts';
import type { EvalReport } from '../verify/eval/report.ts';
import { isBreak, isContradiction } from '../verify/pass-rule.ts';
import type { Report } from '../verify/report.ts';

export interface SealEvalOptions {
  output: string;
  key: KeyObject;
  signal?: AbortSignal;
}

export interface SealedEval extends Pick<EvalReport, 'result' | 'sentence'> {
  file: string;
  /** The SHA-256 of the public key's DER form. */
  signer: string;
}

interface HeldRecord {
  location: string;
  /** Files that no hash in it covers. They are nobody's evidence, and may be private. */
  strays: Set<string>;
  receipt: string | undefined;
}

function heldRecord(report: Report, key: KeyObject): HeldRecord {
  const { location, problems, ok, badges, containment_findings: containment } = report;
  const isSignable = ok && badges.seal !== 'unsealed' && containment !== null;
  return {
    location,
    strays: new Set(problems.filter((one) => !isBreak(one)).map((one) => one.key)),
    receipt: isSignable
      ? `${JSON.stringify(issueReceipt({ report, containment }, key))}\n`
      : undefined,
  };
}

function textFile(name: string, text: string | Uint8Array): PackedFile {
  const bytes = Buffer.from(text);
  return { name, size: bytes.length, content: [bytes] };
}

function note({ result, planned, played }: EvalReport): string {
  const unfinished = `This eval is unfinished: ${played} of its ${planned} planned samples are here.\n\n`;
  return `${result === 'unfinished' ? unfinished : ''}This folder was unpacked from a sealed eval. The signature is in that file, and not here. To check it:

    range-studio evidence verify FILE --pub SIGNERS-KEY.pub
`;
}

/** Where the records were written is of no use to a reviewer, and tells of the evaluator's machine. */
function ownLogText(log: EvalLog): string {
  const attempts = log.attempts.map(({ binding, ...attempt }) => ({
    ...attempt,
    binding: binding && { location: baseName(binding.location), seals: binding.seals },
  }));
  return `${JSON.stringify(ownLogSchema.parse({ ...log, attempts }))}\n`;
}

async function logIn({ log, logFile }: EvalContents): Promise<PackedFile> {
  if (logFile === null) return textFile(NAMES.ownLog, ownLogText(log));
  const format = await logFormat(logFile);
  if (!format) {
    const message = `Nothing was sealed. The eval's log is not at ${logFile}.`;
    throw new StudioError('eval-not-sealable', message, 'Name the log where it is now.');
  }
  const name = format === 'eval' ? NAMES.zippedLog : NAMES.jsonLog;
  const { size } = await stat(logFile);
  return { name, size, content: createReadStream(logFile, { end: size - 1 }) };
}

async function* filesOf(
  contents: EvalContents,
  report: EvalReport,
  records: HeldRecord[],
): AsyncGenerator<PackedFile> {
  yield textFile(NAMES.note, note(report));
  yield await logIn(contents);
  if (contents.planBytes) yield textFile(`${NAMES.evidence}/${PLAN_FILE}`, contents.planBytes);
  for (const { location, strays, receipt } of records) {
    const name = baseName(location);
    const { source } = await openRecord(location);
    for (const key of (await source.list()).sort())
      if (!strays.has(key)) yield await packedFrom(source, key, `${NAMES.evidence}/${name}/${key}`);
    if (receipt) yield textFile(`${NAMES.receipts}/${name}.json`, receipt);
  }
}

function requireUncontradicted({ problems, sentence }: EvalReport, given: string): void {
  if (!problems.some(isContradiction)) return;
  const hint = `A signature would vouch for that. \`range-studio evidence verify ${given}\` lists each problem.`;
  throw new StudioError('eval-not-sealable', `Nothing was sealed. ${sentence}`, hint);
}

async function requireFreePlace(file: string, { places }: EvalContents): Promise<void> {
  const found = await unlessMissing(stat(file));
  // A file that a save dialog has just made is empty.
  if (found && !(found.isFile() && found.size === 0))
    throw new StudioError(
      'invalid-output',
      `${file} already exists.`,
      'Name a new file, or remove that one.',
    );
  const folders = places.map(({ location }) =>
    dirname(location).endsWith('.evidence') ? dirname(location) : location,
  );
  const changed = folders.find((folder) => isInside(folder, file));
  if (changed === undefined) return;
  const message = `Writing to ${file} would change the evidence at ${changed}.`;
  throw new StudioError('invalid-output', message, 'Name a place outside it.');
}

async function writeSigned(
  packed: string,
  file: string,
  { key, signal }: SealEvalOptions,
): Promise<void> {
  const statement: SealedStatement = {
    _type: STATEMENT_TYPE,
    predicateType: SEALED_TYPE,
    subject: [{ name: 'contents', digest: { sha256: await digestFrom(packed, 0, signal) } }],
    predicate: { sealed_at: new Date().toISOString(), public_key: publicPem(key) },
  };
  const handle = await open(file, 'wx', PRIVATE.file);
  try {
    await writeFile(handle, headerText(signEnvelope(statement, key)), 'latin1');
    await writeFile(handle, createReadStream(packed), { signal });
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** An unfinished eval can be sealed, and a contradicted one cannot. The file appears whole or not at all. */
export async function sealEval(given: string, options: SealEvalOptions): Promise<SealedEval> {
  const { key, signal } = options;
  const file = resolve(options.output);
  if ((await evalKind(given)) === 'sealed')
    throw new StudioError(
      'eval-not-sealable',
      `${given} is sealed already.`,
      'Hand it over as it is.',
    );
  const found: EvalContents[] = [];
  const records: HeldRecord[] = [];
  const report = await readEval(given, {
    signal,
    onContents: (contents) =>
      requireFreePlace(file, contents).then(() => void found.push(contents)),
    onVerified: (one) => void records.push(heldRecord(one, key)),
  });
  requireUncontradicted(report, given);
  records.sort((left, right) => (left.location < right.location ? -1 : 1));

  await mkdir(dirname(file), { recursive: true });
  const draft = join(dirname(file), `.tmp-${randomBytes(16).toString('hex')}`);
  const packed = `${draft}.packed`;
  try {
    await packFiles(filesOf(found[0] as EvalContents, report, records), packed, {
      root: NAMES.root,
      signal,
    });
    await writeSigned(packed, draft, options);
    await rm(packed);
    // What is signed is the copy, so the copy is what must pass, as its reviewer will see it.
    const copy = await readEval(draft, { signal, publicKey: publicPem(key), keyConfirmed: true });
    requireUncontradicted(copy, given);
    await rename(draft, file);
    await syncFolder(dirname(file));
    return { file, signer: keyId(key), result: copy.result, sentence: copy.sentence };
  } finally {
    for (const path of [packed, draft]) await rm(path, { force: true });
  }
}
