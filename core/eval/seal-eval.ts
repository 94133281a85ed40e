/** Makes one signed file of an eval: its log, its plan, every attempt's record, and their receipts. */
import { type KeyObject, randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, open, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { EvalContents } from '../analysis/eval/eval-contents.ts';
import { evalKind, readEval } from '../analysis/eval/open-eval.ts';
import { CHAINS_ONLY } from '../analysis/eval/open-streams.ts';
import { issueReceipt, signEnvelope } from '../analysis/review/receipt/receipt.ts';
import { digestFrom } from '../analysis/review/sealed-eval/open-sealed.ts';
import { StudioError } from '../base/errors.ts';
import { isInside, PRIVATE, syncFolder, unlessMissing } from '../base/files.ts';
import { headerText, SEALED_TYPE, type SealedStatement } from '../format/eval/sealed.ts';
import { SEALED_NAMES as NAMES, PLAN_FILE } from '../format/eval/sealed-layout.ts';
import { STATEMENT_TYPE } from '../format/receipt/statement.ts';
import { WITHHELD_FILE } from '../format/record/format.ts';
import { baseName, type Source } from '../format/source.ts';
import { PLAN_TIMESTAMP_FILE } from '../format/timestamp.ts';
import { keyId, publicPem } from '../storage/keys/key-files.ts';
import { requestTimestamp, timestampAuthority } from '../storage/keys/timestamps.ts';
import { openRecord } from '../storage/record/open-record.ts';
import { type PackedFile, packedFrom, packFiles, textFile } from '../storage/vault/pack.ts';
import { withholdFromRecord } from '../storage/withhold/record.ts';
import { cannotWithhold, Withholder, type WithholdRequest } from '../storage/withhold/request.ts';
import type { EvalReport } from '../verify/eval/report.ts';
import { isBreak, isContradiction } from '../verify/pass-rule.ts';
import type { Report, TimestampReport, Withheld, Withholding } from '../verify/report.ts';
import { verify } from '../verify/verify.ts';
import { logHoldsValue, logToSeal } from './sealed-log.ts';

export interface SealEvalOptions {
  output: string;
  key: KeyObject;
  withhold?: WithholdRequest;
  /** An RFC 3161 authority's address. By default, the user's standing choice or none. */
  timestamp?: string;
  signal?: AbortSignal;
}

export interface SealedEval extends Pick<EvalReport, 'result' | 'sentence'> {
  file: string;
  /** The SHA-256 of the public key's DER form. */
  signer: string;
  timestamp?: TimestampReport;
  withholding?: Withholding;
}

interface HeldRecord {
  location: string;
  /** Files that no hash in it covers. They are nobody's evidence, and may be private. */
  strays: Set<string>;
  receipt: string | undefined;
}

function heldRecord(report: Report, key: KeyObject | undefined): HeldRecord {
  const { location, problems, ok, badges, containment_findings: containment } = report;
  const isSignable = key && ok && badges.seal !== 'unsealed' && containment !== null;
  return {
    location,
    strays: new Set(problems.filter((one) => !isBreak(one)).map((one) => one.key)),
    receipt: isSignable
      ? `${JSON.stringify(issueReceipt({ report, containment }, key))}\n`
      : undefined,
  };
}

function note({ result, planned, played }: EvalReport): string {
  const unfinished = `This eval is unfinished: ${played} of its ${planned} planned samples are here.\n\n`;
  return `${result === 'unfinished' ? unfinished : ''}This folder was unpacked from a sealed eval. The signature is in that file, and not here. To check it:

    range-studio evidence verify FILE --pub SIGNERS-KEY.pub
`;
}

interface Copy {
  log(): PackedFile;
  isLogWithheld: boolean;
  records: { name: string; source: Source; keys: string[]; receipt: string | undefined }[];
}

async function copyOf(
  contents: EvalContents,
  held: HeldRecord[],
  withholder: Withholder | undefined,
  signal?: AbortSignal,
): Promise<Copy> {
  const finder = withholder?.finder;
  if (finder?.isAmongDigests(String(Buffer.from(contents.planBytes ?? []))))
    throw cannotWithhold("A value is part of the eval's plan.", 'Leave that value out.');
  const isInLog = withholder !== undefined && (await logHoldsValue(contents, withholder));
  const hidesMessages = isInLog || Boolean(withholder?.wantsMoreThanValues);
  let isLogWithheld = hidesMessages;
  const records: Copy['records'] = [];
  for (const { location, strays, receipt } of held) {
    signal?.throwIfAborted();
    const { source: whole } = await openRecord(location);
    const own = (await whole.list()).filter((key) => !strays.has(key));
    // The messages repeat the log, and their digests cover text that the record leaves out.
    const also = hidesMessages ? ['harness'] : [];
    const source = withholder ? await withholdFromRecord(whole, own, withholder, { also }) : whole;
    const keys = (withholder ? await source.list() : own).sort();
    const isCut = keys.includes(WITHHELD_FILE);
    isLogWithheld ||= isCut;
    // A receipt would claim findings that the reviewer cannot work out again.
    records.push({ name: baseName(location), source, keys, receipt: isCut ? undefined : receipt });
  }
  withholder?.requireAllMet();
  return { records, isLogWithheld, log: await logToSeal(contents, isLogWithheld, finder) };
}

async function* filesOf(
  contents: EvalContents,
  report: EvalReport,
  { log, records }: Copy,
): AsyncGenerator<PackedFile> {
  const { planBytes, planResponse } = contents;
  yield textFile(NAMES.note, note(report));
  yield log();
  if (planBytes) yield textFile(`${NAMES.evidence}/${PLAN_FILE}`, planBytes);
  if (planResponse) yield textFile(`${NAMES.evidence}/${PLAN_TIMESTAMP_FILE}`, planResponse);
  for (const { name, source, keys, receipt } of records) {
    for (const key of keys) yield await packedFrom(source, key, `${NAMES.evidence}/${name}/${key}`);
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
  { key, signal, timestamp: url }: SealEvalOptions,
): Promise<void> {
  const sha256 = await digestFrom(packed, 0, signal);
  const sealed_at = new Date().toISOString();
  const timestamp = url && (await requestTimestamp(url, sha256)).toString('base64');
  const statement: SealedStatement = {
    _type: STATEMENT_TYPE,
    predicateType: SEALED_TYPE,
    subject: [{ name: 'contents', digest: { sha256 } }],
    predicate: { sealed_at, public_key: publicPem(key), timestamp },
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

interface Examining extends Partial<Pick<SealEvalOptions, 'key' | 'signal'>> {
  onContents?(contents: EvalContents): Promise<void>;
}

/** Without a key, no receipts are issued. */
async function examine(
  given: string,
  { key, signal, onContents }: Examining,
): Promise<{ report: EvalReport; contents: EvalContents; records: HeldRecord[] }> {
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
    async onContents(contents) {
      await onContents?.(contents);
      found.push(contents);
    },
    onVerified: (one) => void records.push(heldRecord(one, key)),
  });
  requireUncontradicted(report, given);
  records.sort((left, right) => (left.location < right.location ? -1 : 1));
  return { report, contents: found[0] as EvalContents, records };
}

/** What sealing would leave out. Nothing is written. */
export async function previewWithholding(
  given: string,
  request: WithholdRequest,
  signal?: AbortSignal,
): Promise<Withholding> {
  const withholder = new Withholder(request);
  const { contents, records } = await examine(given, { signal });
  const copy = await copyOf(contents, records, withholder, signal);
  const withheld: Withheld[] =
    copy.isLogWithheld && contents.logFile
      ? [{ kind: 'log', name: "Inspect's log", spans: [] }]
      : [];
  for (const { name, source, keys } of copy.records) {
    const parts =
      keys.includes(WITHHELD_FILE) && (await verify(source, {}, CHAINS_ONLY)).report.withheld;
    for (const part of parts || []) withheld.push({ ...part, record: name });
  }
  return withholder.summary(withheld);
}

/** An unfinished eval can be sealed, and a contradicted one cannot. The file appears whole or not at all. */
export async function sealEval(given: string, options: SealEvalOptions): Promise<SealedEval> {
  const { key, signal } = options;
  const file = resolve(options.output);
  const [withholder, timestamp] = [
    Withholder.of(options.withhold),
    timestampAuthority(options.timestamp),
  ];
  const { report, contents, records } = await examine(given, {
    signal,
    key,
    onContents: (found) => requireFreePlace(file, found),
  });
  const files = filesOf(contents, report, await copyOf(contents, records, withholder, signal));

  await mkdir(dirname(file), { recursive: true });
  const draft = join(dirname(file), `.tmp-${randomBytes(16).toString('hex')}`);
  const packed = `${draft}.packed`;
  try {
    await packFiles(files, packed, {
      root: NAMES.root,
      signal,
    });
    await writeSigned(packed, draft, { ...options, timestamp });
    await rm(packed);
    // What is signed is the copy, so the copy is what must pass, as its reviewer will see it.
    const copy = await readEval(draft, { signal, publicKey: publicPem(key), keyConfirmed: true });
    requireUncontradicted(copy, given);
    await rename(draft, file);
    await syncFolder(dirname(file));
    const { result, sentence, withheld } = copy;
    return {
      file,
      signer: keyId(key),
      result,
      sentence,
      timestamp: copy.timestamp,
      withholding: withholder?.summary(withheld),
    };
  } finally {
    for (const path of [packed, draft]) await rm(path, { force: true });
  }
}
