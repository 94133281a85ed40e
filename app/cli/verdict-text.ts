import { FINDING_WORDS, flowText } from '../../core/analysis/containment/words.ts';
import { outcomeLines } from '../../core/analysis/review/outcome-words.ts';
import { formatCount } from '../../core/base/quantities.ts';
import type { Findings } from '../../core/format/receipt/statement.ts';
import { secondsIn } from '../../core/verify/record/coverage/intervals.ts';
import type { Report, Verdict, WriterReport } from '../../core/verify/report.ts';
import { assess, badgeCards } from '../../core/verify/words/assess.ts';
import { type Noted, noteCards, withheldRows } from '../../core/verify/words/notes.ts';
import { printable, table } from '../output/print.ts';

const LISTED = 20;
export const MARKS = { ok: '✓', danger: '✗', warn: '-', neutral: '-' };

// A name with a line break in it could otherwise forge a line of the verdict.
export const oneLine = (text: string): string => printable(text).replace(/\n/g, '\\n');

export function timeText(wall: number): string {
  const date = new Date(wall * 1000);
  return Number.isNaN(date.getTime()) ? String(wall) : date.toISOString();
}

export function firstFew(lines: string[]): string[] {
  const more = lines.length - LISTED;
  return more > 0 ? [...lines.slice(0, LISTED), `  … and ${more} more; --json lists all`] : lines;
}

function writerLines(report: WriterReport): string[] {
  const seal = report.sealed ? `sealed ${report.seal_status}` : 'not sealed';
  const streams = Object.entries(report.streams).map(([name, totals]) => [
    `  ${name}`,
    formatCount(totals.chunks, 'chunk'),
    formatCount(totals.gaps, 'gap'),
    formatCount(totals.size, 'byte'),
    `${timeText(totals.wall_start)} to ${timeText(totals.wall_end)}`,
  ]);
  const gaps = report.gaps.map(({ stream, seq, cause, dropped, wall_start }) => {
    const lost = dropped > 0 ? `, ${dropped} dropped` : '';
    return `  gap ${stream}#${seq}: ${cause}${lost}, at ${timeText(wall_start)}`;
  });
  return [
    '',
    `writer ${report.writer}: ${formatCount(report.parts, 'part')}, ${seal}`,
    report.sealed && `  seal ${report.seal_digest}`,
    report.sealed &&
      `  claims lease ${report.lease_id ?? '(none)'}, sample ${report.sample_id ?? '(none)'}`,
    ...(streams.length > 0 ? table(streams).split('\n') : []),
    ...firstFew(gaps),
  ].filter((line) => line !== false);
}

export function coverageLines(
  { sources, unobserved }: Pick<Findings, 'sources' | 'unobserved'>,
  badge: string,
): string[] {
  if (sources.length + unobserved.length === 0) return [];
  const rows = sources.map((source) => {
    const whole = secondsIn([source]);
    const covered = Math.max(0, whole - secondsIn(source.uncovered));
    return [
      `  ${source.uncovered.length === 0 && source.proof !== 'heartbeats' ? '✓' : '-'} ${oneLine(source.stream)}`,
      `${covered.toFixed(1)} of ${whole.toFixed(1)} s`,
      `by ${source.proof}${source.period_s ? `, at most ${source.period_s} s apart` : ''}`,
    ];
  });
  const holes = sources.flatMap(({ stream, uncovered }) =>
    uncovered.map(
      ({ start, end, causes }) =>
        `  uncovered ${stream}: ${(end - start).toFixed(1)} s from ${timeText(start)} (${causes.join(', ')})`,
    ),
  );
  return [
    '',
    `coverage: ${badge}`,
    ...(rows.length > 0 ? firstFew(table(rows).split('\n')) : []),
    ...firstFew(holes),
    ...firstFew(unobserved.map(({ stream, reason }) => `  not observed ${stream}: ${reason}`)),
  ];
}

function problemLines({ problems, writers }: Report): string[] {
  const lines = problems.flatMap(({ kind, key, detail, writer }) => {
    if (writer === undefined) return [`unlisted-file ${key}: ${detail}`];
    const lastGood = writers[writer]?.first_break?.neighborhood;
    return [
      `BREAK [${kind}] at ${key}: ${detail}`,
      ...(lastGood ? [`  last good entry: ${lastGood}`] : []),
    ];
  });
  return lines.length > 0 ? ['', ...firstFew(lines)] : [];
}

export function withheldLines({ withheld }: Noted): string[] {
  if (!withheld) return [];
  const rows = withheldRows(withheld).map((row) => ['    withheld', ...row.map(oneLine)]);
  return firstFew(table(rows).split('\n'));
}

/** The sentence, the four badges, the containment and the score. */
export function verdictSummary(verdict: Verdict): string {
  const rows = [...badgeCards(verdict), ...outcomeLines(verdict), ...noteCards(verdict)].map(
    ({ name, value, standing, shows }) => [`  ${MARKS[standing]} ${name}`, value, oneLine(shows)],
  );
  const violations = (verdict.containment_findings?.violations ?? []).map((finding) =>
    oneLine(`    ${flowText(finding)} ${FINDING_WORDS[finding.kind]}`),
  );
  return [
    oneLine(assess(verdict).sentence),
    '',
    table(rows),
    ...firstFew(violations),
    ...withheldLines(verdict),
  ].join('\n');
}

/** `passed` differs from `ok` only under `--strict`. */
export function closingLines(
  { ok, containment }: Pick<Verdict, 'ok' | 'containment'>,
  passed: boolean,
): string[] {
  if (!passed) return [...(ok ? ['--strict allows no caveat.'] : []), 'verify: FAILED'];
  return [containment === 'violated' ? 'verify: intact, but containment VIOLATED' : 'verify: OK'];
}

/** The whole report. */
export function verdictText(report: Report, passed: boolean = report.ok): string {
  const lines = [
    ...Object.values(report.writers).flatMap(writerLines),
    ...coverageLines(report.coverage, report.badges.coverage),
    ...problemLines(report),
    '',
    ...closingLines(report, passed),
  ];
  return [verdictSummary(report), ...lines.map(oneLine)].join('\n');
}
