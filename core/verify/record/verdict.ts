/** Holds outside digests against a checked record, and awards the badges. */

import { type ExpectedSeals, sealKey } from '../../format/record/format.ts';
import {
  type AnchorBreakKind,
  type Badges,
  blankWriterReport,
  type Problem,
  type Report,
  type WriterReport,
} from '../report.ts';
import type { RecordCheck } from './check-record.ts';
import type { WriterCheck } from './check-writer.ts';
import { NO_OUTCOME } from './run-outcome.ts';

const SEALS_WORST_FIRST = ['unsealed', 'reaped', 'incomplete', 'complete'] as const;

// A writer that fails its anchor is reported as if checking had stopped at its seal.
function failAnchor(own: WriterReport, kind: AnchorBreakKind, detail: string): WriterReport {
  const key = sealKey(own.writer);
  const first_break = { kind, key, detail, stream: null, seq: null, neighborhood: null };
  return { ...own, parts: 0, first_break, streams: {}, gaps: [] };
}

function anchorWriter(own: WriterReport, hasSeal: boolean, digest?: string): WriterReport {
  const report = { ...own, binding_checked: digest !== undefined };
  if (digest !== undefined && !hasSeal) {
    return failAnchor(report, 'seal-missing', 'a digest was given for it, and it has no seal');
  }
  if (hasSeal && !own.sealed) return report;
  if (digest === undefined) {
    return failAnchor(report, 'writer-unbound', 'digests were given, and none is for this writer');
  }
  if (digest === own.seal_digest) return report;
  const detail = `the digest given is ${digest}; the seal hashes to ${own.seal_digest}`;
  return failAnchor(report, 'seal-digest-mismatch', detail);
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

function badgesOf(
  check: RecordCheck,
  anchored: WriterReport[],
  seals: Map<string, string>,
): Badges {
  const own = check.writers.map(({ report }) => report);
  const statuses = own.map(({ seal_status }) => seal_status ?? 'unsealed');
  const matches = anchored.every(({ writer, seal_digest }) => seals.get(writer) === seal_digest);
  const unbroken = check.shallow ? 'unchecked' : 'intact';
  const held = matches ? 'anchored' : 'mismatch';
  return {
    integrity: own.some(({ first_break }) => first_break) ? 'broken' : unbroken,
    seal: SEALS_WORST_FIRST.find((status) => statuses.includes(status)) ?? 'unsealed',
    anchor: seals.size === 0 ? 'unanchored' : held,
    coverage: check.coverageBadge,
  };
}

const writerOfChunk = (key: string): string => key.split('/')[1] ?? '';

function problemsOf(check: RecordCheck, anchored: WriterReport[]): Problem[] {
  const own = check.writers.map(({ report }) => report);
  const breaks = new Map(
    [...anchored, ...own].map(({ writer, first_break }) => [first_break, writer]),
  );
  const problems = [...breaks].flatMap(([found, writer]): Problem[] =>
    found ? [{ kind: found.kind, writer, key: found.key, detail: found.detail }] : [],
  );
  // Past a break we cannot tell a stray chunk from one that was not reached.
  const broken = new Set(own.filter(({ first_break }) => first_break).map(({ writer }) => writer));
  const strayChunks = [...check.unnamedChunks].filter((key) => !broken.has(writerOfChunk(key)));
  for (const key of [...strayChunks, ...check.strayKeys].sort()) {
    problems.push({ kind: 'unlisted-file', key, detail: 'no hash in the record covers this file' });
  }
  return problems;
}

export function judge(location: string, check: RecordCheck, expected: ExpectedSeals = {}): Report {
  const seals = new Map(
    Object.entries(expected).map(([writer, digest]) => [writer, digest.replace(/^sha256:/, '')]),
  );
  const anchored = anchorWriters(check, seals);
  const cutShort = new Set(
    anchored
      .filter(({ first_break }, index) => first_break !== check.writers[index]?.report.first_break)
      .map(({ writer }) => writer),
  );
  const isUnreferenced = (key: string): boolean =>
    check.unnamedChunks.has(key) || (cutShort.size > 0 && cutShort.has(writerOfChunk(key)));
  const ok = anchored.every(({ first_break }) => !first_break);
  return {
    ok,
    format: 'record',
    location,
    badges: badgesOf(check, anchored, seals),
    ...(ok ? check.outcome : NO_OUTCOME),
    problems: problemsOf(check, anchored),
    coverage: check.coverage,
    writers: Object.fromEntries(anchored.map((report) => [report.writer, report])),
    unreferenced: check.chunkKeys.filter(isUnreferenced).sort(),
  };
}

export interface OutsideSeals {
  given?: ExpectedSeals;
  /** Nobody has said where `given` came from, so it can fail a record and cannot anchor it. */
  isDoubted?: boolean;
  /** What this machine kept when it sealed the run. */
  kept?: ExpectedSeals;
}

export interface Anchoring {
  report: Report;
  anchoredBy: 'given' | 'kept' | 'unconfirmed' | null;
}

export function judgeAgainst(
  location: string,
  check: RecordCheck,
  { given, isDoubted, kept }: OutsideSeals,
): Anchoring {
  if (given) {
    const report = judge(location, check, given);
    if (!isDoubted || report.badges.anchor !== 'anchored') return { report, anchoredBy: 'given' };
  }
  const anchoredBy = kept ? 'kept' : given ? 'unconfirmed' : null;
  return { report: judge(location, check, kept), anchoredBy };
}

/** A writer that fails its anchor breaks at its seal, so none of its entries counts as verified. */
export function asJudged(check: WriterCheck, report: Report): WriterCheck {
  const failsAnchor = report.writers[check.files.writer]?.first_break !== check.report.first_break;
  return failsAnchor ? { ...check, goodEntries: 0 } : check;
}
