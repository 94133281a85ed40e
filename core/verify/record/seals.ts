/** Holds outside digests against a checked record's seals, and awards the badges. */
import { type ExpectedSeals, sealKey } from '../../format/record/format.ts';
import type { Anchors } from '../inputs.ts';
import { isBreak } from '../pass-rule.ts';
import {
  type Badges,
  type BreakKind,
  blankWriterReport,
  NO_OUTCOME,
  type Problem,
  type Report,
  type WriterReport,
} from '../report.ts';
import { type RecordCheck, writerOfChunk } from './record.ts';
import type { WriterCheck } from './writer.ts';

const SEALS_WORST_FIRST = ['unsealed', 'reaped', 'incomplete', 'complete'] as const;

export interface AnchoredRecord {
  report: Report;
  anchoredBy: 'given' | 'kept' | 'unconfirmed' | null;
}

/** Given seals that match, and whose origin is unknown, give way to the kept ones or to none. */
export async function checkSeals(
  location: string,
  check: RecordCheck,
  { seals, digestOrigin = 'unknown', keptSeals }: Anchors,
): Promise<AnchoredRecord> {
  if (seals) {
    const report = reportAgainst(location, check, seals);
    const matches = report.badges.anchor === 'anchored';
    if (matches && digestOrigin === 'inside') report.badges.anchor = 'unanchored';
    if (!matches || digestOrigin !== 'unknown') return { report, anchoredBy: 'given' };
  }
  const kept = await keptSeals?.(check.writers.map(({ report }) => report.lease_id));
  const anchoredBy = kept ? 'kept' : seals ? 'unconfirmed' : null;
  return { report: reportAgainst(location, check, kept ?? {}), anchoredBy };
}

/** A writer that fails its anchor breaks at its seal, so none of its entries counts as verified. */
export function asAnchored(check: WriterCheck, report: Report): WriterCheck {
  const failsAnchor = report.writers[check.files.writer]?.first_break !== check.report.first_break;
  return failsAnchor ? { ...check, goodEntries: 0 } : check;
}

function anchorWriter(own: WriterReport, hasSeal: boolean, digest?: string): WriterReport {
  const report = { ...own, binding_checked: digest !== undefined };
  // It is reported as if checking had stopped at its seal.
  const fail = (kind: BreakKind, detail: string): WriterReport => {
    const key = sealKey(own.writer);
    const first_break = { kind, key, detail, stream: null, seq: null, neighborhood: null };
    return { ...report, parts: 0, first_break, streams: {}, gaps: [] };
  };
  if (digest !== undefined && !hasSeal)
    return fail('seal-missing', 'a digest was given for it, and it has no seal');
  if (hasSeal && !own.sealed) return report;
  if (digest === undefined)
    return fail('writer-unbound', 'digests were given, and none is for this writer');
  if (digest === own.seal_digest) return report;
  const detail = `the digest given is ${digest}; the seal hashes to ${own.seal_digest}`;
  return fail('seal-digest-mismatch', detail);
}

function anchorWriters({ writers }: RecordCheck, seals: Map<string, string>): WriterReport[] {
  if (seals.size === 0) return writers.map(({ report }) => report);
  const absent = [...seals.keys()].filter((name) => !writers.some((w) => w.files.writer === name));
  return [
    ...writers.map(({ report, files }) =>
      anchorWriter(report, files.hasSeal, seals.get(files.writer)),
    ),
    ...absent.sort().map((name) => anchorWriter(blankWriterReport(name), false, seals.get(name))),
  ];
}

function reportAgainst(location: string, check: RecordCheck, expected: ExpectedSeals): Report {
  const seals = new Map(
    Object.entries(expected).map(([writer, digest]) => [writer, digest.replace(/^sha256:/, '')]),
  );
  const own = check.writers.map(({ report }) => report);
  const anchored = anchorWriters(check, seals);
  const breaks = new Map([...anchored, ...own].map((one) => [one.first_break, one.writer]));
  const problems = [...breaks].flatMap(([found, writer]): Problem[] =>
    found ? [{ kind: found.kind, writer, key: found.key, detail: found.detail }] : [],
  );
  problems.push(...check.withholdingProblems);
  for (const key of check.unlisted)
    problems.push({ kind: 'unlisted-file', key, detail: 'no hash in the record covers this file' });
  const matches = anchored.every(({ writer, seal_digest }) => seals.get(writer) === seal_digest);
  const statuses = own.map(({ seal_status }) => seal_status ?? 'unsealed');
  const unbroken = check.shallow ? 'unchecked' : 'intact';
  const isBroken =
    own.some(({ first_break }) => first_break) || check.withholdingProblems.length > 0;
  const badges: Badges = {
    integrity: isBroken ? 'broken' : unbroken,
    seal: SEALS_WORST_FIRST.find((status) => statuses.includes(status)) ?? 'unsealed',
    anchor: seals.size === 0 ? 'unanchored' : matches ? 'anchored' : 'mismatch',
    coverage: check.observed.badge,
  };
  const cutShort = new Set(
    anchored.flatMap((one, at) => (one.first_break === own[at]?.first_break ? [] : one.writer)),
  );
  const isUnreferenced = (key: string): boolean =>
    check.unnamedChunks.has(key) || (cutShort.size > 0 && cutShort.has(writerOfChunk(key)));
  const ok = !problems.some(isBreak);
  return {
    ok,
    format: 'record',
    location,
    badges,
    ...(ok ? check.outcome : NO_OUTCOME),
    problems,
    coverage: check.observed.coverage,
    writers: Object.fromEntries(anchored.map((report) => [report.writer, report])),
    unreferenced: check.chunkKeys.filter(isUnreferenced).sort(),
    ...(check.withheld.length > 0 && { withheld: check.withheld }),
  };
}
