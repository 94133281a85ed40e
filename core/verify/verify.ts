/**
 * Evidence and anchors in, a verdict out. The checks for a record, a journal and a vault are
 * listed here in their order; `record/` and `vault/` hold them, and `receipt.ts` checks a receipt's
 * signature. They fill in a report (`report.ts`), and `pass-rule.ts` alone says whether that passes.
 * Files, hashing and keys come from the caller (`inputs.ts`), so all of it runs in a browser too.
 * `words/` puts a verdict into sentences, and no check depends on it.
 */
import { StudioError } from '../base/errors.ts';
import { type EvidenceFormat, folderFormat } from '../format/evidence-format.ts';
import type { Entry } from '../format/journal/entry.ts';
import { WITHHELD_FILE } from '../format/record/format.ts';
import type { Source } from '../format/source.ts';
import {
  type Anchors,
  type Digester,
  type Evidence,
  inlineDigester,
  type Options,
} from './inputs.ts';
import { checkCoverage } from './record/coverage/coverage.ts';
import { checkWriters, findUnlisted, type RecordCheck } from './record/record.ts';
import { type AnchoredRecord, checkSeals } from './record/seals.ts';
import { checkWithheld, describeWithheld, readWithheld } from './record/withheld.ts';
import { NO_OUTCOME, type VaultReport } from './report.ts';
import {
  checkHead,
  conclude,
  journalFindings,
  rootlessFindings,
  vaultFindings,
  withTimestamp,
} from './vault/findings.ts';
import { heldRecord } from './vault/held-record.ts';
import { checkJournal, itemChecker, readJournal } from './vault/journal.ts';
import {
  checkClaims,
  checkJournalAndItems,
  checkProvenance,
  checkRootTimestamp,
  readRoot,
} from './vault/root.ts';
import { checkSignature } from './vault/signature.ts';

export interface CheckedRecord extends RecordCheck, AnchoredRecord {
  source: Source;
  digester: Digester;
}

export interface CheckedVault {
  report: VaultReport;
  entries: Entry[];
  /** The record that it holds, once the files around that are found sound. */
  held?: CheckedRecord;
}

export type Checked<Format> = Format extends 'record' ? CheckedRecord : CheckedVault;

/** Broken evidence is a result. What is empty, of a later version or unreadable is thrown. */
export async function verify<Format extends EvidenceFormat = EvidenceFormat>(
  source: Source,
  anchors: Anchors,
  options: Options & { format?: Format },
): Promise<Checked<Format>> {
  const keys = await source.list();
  const format = options.format ?? formatOf(source, keys);
  requireFittingAnchors(format, anchors);
  const digester = options.digester ?? inlineDigester(source, options.hash);
  const checks = { record: verifyRecord, journal: verifyJournal, vault: verifyVault }[format];
  return (await checks({ ...options, source, keys, digester }, anchors)) as Checked<Format>;
}

async function verifyRecord(record: Evidence, anchors: Anchors): Promise<CheckedRecord> {
  const check = await checkRecord(record);
  const anchored = await checkSeals(record.source.location, check, anchors);
  return { ...check, ...anchored, source: record.source, digester: record.digester };
}

/**
 * What a record shows by itself. A chunk that is looked into is hashed as it is read, and so only
 * once. Should one differ, the checks start again and hash each chunk in its turn, which finds
 * the first break and keeps all that follows it from being read.
 */
async function checkRecord(record: Evidence, hashesInTurn = false): Promise<RecordCheck> {
  const list = await readWithheld(record);
  const { writers, streams, unnamedChunks } = await checkWriters(record, hashesInTurn, list);
  const gaps = writers.flatMap(({ withheld: { starts, chunks } }) => [
    ...starts,
    ...chunks.values(),
  ]);
  const withheld = describeWithheld(gaps, list?.files ?? []);
  const keys =
    withheld.length > 0 ? record.keys.filter((key) => key !== WITHHELD_FILE) : record.keys;
  try {
    const analysis = record.startAnalysis?.();
    const observed = await checkCoverage(writers, streams, analysis);
    const outcome = (await analysis?.outcome(streams.lines, observed)) ?? NO_OUTCOME;
    const unlisted = await findUnlisted({ ...record, keys }, writers, streams, unnamedChunks);
    const withholdingProblems = await checkWithheld(withheld, streams, record);
    await streams.hashUnread(record.digester);
    const shallow = record.shallow ?? false;
    return { writers, observed, outcome, ...unlisted, withheld, withholdingProblems, shallow };
  } catch (error) {
    if (hashesInTurn) throw error;
    return checkRecord(record, true);
  }
}

async function verifyJournal(folder: Evidence, anchors: Anchors): Promise<CheckedVault> {
  const journal = await checkJournal(await readJournal(folder), folder, itemChecker(folder));
  const findings = journalFindings(folder, journal, anchors);
  const entries = journal?.entries ?? [];
  return { report: conclude(checkHead(findings, entries, anchors)), entries };
}

async function verifyVault(vault: Evidence, anchors: Anchors): Promise<CheckedVault> {
  const checkItem = itemChecker(vault);
  const journal = await checkJournal(await readJournal(vault), vault, checkItem);
  const entries = journal?.entries ?? [];
  const signed = await readRoot(vault, entries);
  if ('kind' in signed) {
    const findings = rootlessFindings(vault, signed);
    return { report: conclude(checkHead(findings, entries, anchors)), entries };
  }
  const { root } = signed;
  const signature = await checkSignature(vault, signed, anchors);
  const altered = await checkJournalAndItems(root, journal, checkItem);
  const untrue = checkClaims(root, journal, altered);
  const problems = [...altered, ...untrue, ...(await checkProvenance(vault, root))];
  const record = problems.length === 0 ? heldRecord(vault, entries, checkItem) : undefined;
  const held = record && (await verifyRecord(record, {}));
  const timestamp = await checkRootTimestamp(vault, signed, entries, held?.report, anchors);
  const findings = withTimestamp(
    vaultFindings(vault, root, signature, problems, held?.report),
    timestamp,
  );
  return { report: conclude(checkHead(findings, entries, anchors)), entries, held };
}

function formatOf({ location }: Source, keys: string[]): EvidenceFormat {
  const names = keys.map((key) => key.replace(/\/.*/s, ''));
  const format = folderFormat(location, names);
  if (format) return format;
  const message = `${location} is not a record, a journal or a vault.`;
  throw new StudioError('not-a-record', message, 'Choose the folder of one.');
}

/** An anchor that was passed over in silence would seem to have held. */
function requireFittingAnchors(format: EvidenceFormat, anchors: Anchors): void {
  const { seals, publicKey, head, requiresTimestamp } = anchors;
  if (format !== 'vault' && requiresTimestamp) {
    const message = `This is a ${format}, which has no timestamp.`;
    throw new StudioError(
      'invalid-anchor',
      message,
      'Ask for its vault, or give no timestamp root.',
    );
  }
  if (format === 'record' && (publicKey !== undefined || head)) {
    const message = 'This is a record, which has no signature or journal.';
    throw new StudioError('invalid-anchor', message, 'Anchor it with --expect-seal or --binding.');
  }
  if (format !== 'record' && Object.keys(seals ?? {}).length > 0) {
    const message = `This is a ${format}, which has no writers' seals.`;
    throw new StudioError('invalid-anchor', message, 'Anchor it with --pub or --expect-head.');
  }
}
