/** What the studio shows beside a verdict. None of it bears on the verdict. */
import { parseForSchema } from '../../base/json.ts';
import { utf8 } from '../../base/lines.ts';
import { sha256 } from '../../base/sha256.ts';
import { type EntryRow, entryRows } from '../../format/journal/describe.ts';
import {
  DIGEST,
  type Entry,
  ownPath,
  RECORD_PREFIX,
  SCOPE_PATH,
} from '../../format/journal/entry.ts';
import type { Containment } from '../../format/receipt/statement.ts';
import { readWhole, type Source } from '../../format/source.ts';
import { type AnchoredRecord, asAnchored } from '../../verify/record/seals.ts';
import type { VaultReport } from '../../verify/report.ts';
import { type Approval, tallyApprovals } from '../../verify/vault/approvals.ts';
import type { CheckedRecord, CheckedVault } from '../../verify/verify.ts';
import { containmentOf } from '../containment/containment.ts';
import { FlowTable } from '../containment/flows.ts';
import { outlineWriter, type WriterOutline } from './outline.ts';
import { type Played, readPlayed } from './played.ts';

const MAX_ROWS = 2000;
const NEIGHBOURS = 2;
const MAX_SCOPE_BYTES = 16 * 2 ** 20;

export interface Review extends AnchoredRecord, Played {
  outlines: WriterOutline[];
  containment: Containment;
}

export interface VaultReview extends Pick<Played, 'challenges'> {
  report: VaultReport;
  /** The journal, with a record's files only near a break; of a long one, the part around its first break. */
  rows: EntryRow[];
  omittedRows: number;
  /** How many entries were left out for being a record's files. */
  recordRows: number;
  /** How many leading entries replay without a problem. */
  soundEntries: number;
  approvals: Approval[];
  /** The scope as it was last recorded, parsed and unchecked. */
  scope: unknown;
}

export async function recordDetails(record: CheckedRecord): Promise<Review> {
  const { source, writers, report, anchoredBy, observed, outcome } = record;
  // A writer with a break of its own keeps it, so that the break can be shown in its place.
  const drawn = writers.map((own) => (own.report.first_break ? own : asAnchored(own, report)));
  const anchored = writers.map((own) => asAnchored(own, report));
  return {
    report,
    outlines: await Promise.all(drawn.map((writer) => outlineWriter(source, writer))),
    // A record that declares no policy is inconclusive whatever its packets are.
    containment:
      outcome.containment_findings ?? containmentOf(new FlowTable(), observed, observed.badge),
    ...(await readPlayed(source, anchored)),
    anchoredBy,
  };
}

async function readScope(source: Source, entries: Entry[]): Promise<unknown> {
  const digest = entries.findLast((entry) => ownPath(entry) === SCOPE_PATH)?.items.content ?? '';
  try {
    const bytes =
      DIGEST.test(digest) && (await readWhole(source, `items/${digest}`, MAX_SCOPE_BYTES));
    return bytes && sha256(bytes) === digest ? (parseForSchema(utf8.decode(bytes)) ?? null) : null;
  } catch {
    // The verdict stands without it.
    return null;
  }
}

export async function vaultDetails(
  source: Source,
  { report, entries, held }: CheckedVault,
): Promise<VaultReview> {
  const broken = new Set(report.problems.flatMap(({ entry }) => entry ?? []));
  const firstBroken = [...broken].reduce((a, b) => Math.min(a, b), entries.length + 1);
  const isNearBreak = (position: number): boolean =>
    broken.has(position) || (broken.size > 0 && Math.abs(position - firstBroken) <= NEIGHBOURS);
  const isRecordFile = entries.map((entry) => ownPath(entry).startsWith(RECORD_PREFIX));
  const rows = entryRows(entries).filter(
    ({ position }) => !isRecordFile[position - 1] || isNearBreak(position),
  );
  const breakRow = rows.findIndex(({ position }) => position >= firstBroken);
  const start = Math.max(0, breakRow - MAX_ROWS / 2);
  const shown = rows.slice(start, start + MAX_ROWS);
  const sound = entries.slice(0, firstBroken - 1);
  return {
    report,
    rows: shown,
    omittedRows: rows.length - shown.length,
    recordRows: entries.length - rows.length,
    challenges: held ? (await readPlayed(held.source, held.writers)).challenges : [],
    soundEntries: sound.length,
    approvals: tallyApprovals(entries).approvals,
    scope: await readScope(source, sound),
  };
}
