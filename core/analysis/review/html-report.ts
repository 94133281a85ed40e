/** A verdict as one page with no script and no outside file, which is safe to mail and to print. */

import type { EntryRow } from '../../format/journal/describe.ts';
import {
  type EvalCard,
  evalCards,
  SAMPLE_COLUMNS,
  sampleCells,
  worstFirst,
} from '../../verify/eval/cards.ts';
import { EVAL_PROBLEMS } from '../../verify/eval/problems.ts';
import type { EvalReport } from '../../verify/eval/report.ts';
import {
  NO_OUTCOME,
  type ReceiptReport,
  type Report,
  type VaultReport,
  type Verdict,
} from '../../verify/report.ts';
import {
  type Assessment,
  assessBatch,
  assessMember,
  badgeCards,
  type Member,
  rankOf,
} from '../../verify/words/assess.ts';
import { noteCards, WITHHELD_COLUMNS, withheldRows } from '../../verify/words/notes.ts';
import { signerWords } from '../../verify/words/vault.ts';
import { FINDING_WORDS, flowText } from '../containment/words.ts';
import { type OutcomeLine, outcomeLines } from './outcome-words.ts';

export interface ReportPart extends Member {
  name: string;
  eval?: EvalReport;
  rows?: EntryRow[];
}

const MARKS = { ok: '✓', warn: '!', danger: '✗', neutral: '•' };
export const REPORT_STYLE = `
:root{color-scheme:light dark;--line:#8885;--ok:#13713f;--warn:#8a5400;--danger:#bb2530;--neutral:#616778}
@media(prefers-color-scheme:dark){:root{--ok:#5fd08f;--warn:#e8b44f;--danger:#ff8a8a;--neutral:#a0a6b8}}
body{font:14px/1.5 system-ui,sans-serif;max-width:1000px;margin:40px auto;padding:0 24px;overflow-wrap:anywhere}
h1,h3,small,th{color:var(--neutral)}h1{font-size:14px}h2{font-size:21px;line-height:1.3;margin:4px 0 16px}
h3{font-size:11px;letter-spacing:.05em;text-transform:uppercase;margin:24px 0 6px}
article{border-top:1px solid var(--line);padding:16px 0 32px}
.badges{display:grid;grid-template-columns:repeat(auto-fit,minmax(190px,1fr));gap:12px;margin-top:12px}
.badges div{border:1px solid var(--line);border-radius:10px;padding:12px 16px}.badges h3{margin:0}.badges p{margin:6px 0}
.ok{color:var(--ok)}.warn{color:var(--warn)}.danger{color:var(--danger)}.neutral{color:var(--neutral)}
table{border-collapse:collapse;width:100%;font-size:12px}td,th{text-align:left;vertical-align:top;padding:4px 12px 4px 0;border-bottom:1px solid var(--line)}
td{white-space:pre-wrap;min-width:3em}`;

const escaped = (value: unknown): string =>
  String(value ?? '').replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

function table(title: string, head: string[], rows: unknown[][]): string {
  if (rows.length === 0) return '';
  const line = (tag: string, cells: unknown[]): string =>
    `<tr>${cells.map((cell) => `<${tag}>${escaped(cell)}</${tag}>`).join('')}</tr>`;
  const body = rows.map((row) => line('td', row)).join('\n');
  return `<h3>${escaped(title)}</h3><table>${head.length > 0 ? line('th', head) : ''}${body}</table>`;
}

function timeText(wall: number): string {
  return new Date(wall * 1000).toJSON() ?? String(wall);
}

function recordTables({ writers, coverage }: Report): string {
  const all = Object.values(writers);
  const gaps = all.flatMap(({ gaps }) =>
    gaps.map((gap) => [
      gap.stream,
      gap.cause,
      gap.dropped,
      timeText(gap.wall_start),
      timeText(gap.wall_end),
    ]),
  );
  return [
    table(
      'Writers',
      ['Writer', 'Seal', 'Seal digest', 'Run'],
      all.map((one) => [one.writer, one.seal_status ?? 'none', one.seal_digest, one.lease_id]),
    ),
    table(
      'Coverage',
      ['Source', 'Intervals not shown to be observed'],
      coverage.sources.map((one) => [one.stream, one.uncovered.length]),
    ),
    table(
      'Not observed',
      ['Source', 'Why'],
      coverage.unobserved.map(({ stream, reason }) => [stream, reason]),
    ),
    table('Gaps', ['Stream', 'Cause', 'Dropped', 'From', 'To'], gaps),
  ].join('');
}

function vaultTables({ manifest, signer, ranges = [], record, ...report }: VaultReport): string {
  const facts = Object.entries({
    Engagement: report.engagement,
    Label: manifest?.label,
    Operator: manifest?.operator,
    Authorization: manifest?.authorization,
    'Sealed at': report.sealed_at,
    'Signed by': signer && signerWords(signer),
    'Key fingerprint': signer?.fingerprint,
    Entries: report.entries,
    'Chain head': report.chain_head ?? report.head,
  }).filter(([, value]) => value);
  const images = ranges.map(({ clone, image, provenance_sha256 }) => [
    clone,
    image,
    provenance_sha256 ?? 'none',
  ]);
  return (
    table('What it says of itself', [], facts) +
    table('Images', ['Clone', 'Image', 'Provenance digest'], images) +
    (record ? recordTables(record) : '')
  );
}

function headline({ standing, sentence }: Assessment): string {
  return `<h2><span class="${standing}">${MARKS[standing]}</span> ${escaped(sentence)}</h2>`;
}

function cardHtml({ name, value, standing, shows }: OutcomeLine | EvalCard): string {
  return `<div><h3>${name}</h3><b class="${standing}">${MARKS[standing]} ${escaped(value)}</b><p>${escaped(shows)}</p></div>`;
}

function evalHtml(report: EvalReport): string {
  const facts = Object.entries({
    Task: report.task,
    Model: report.model,
    Scorer: report.scorer,
    Started: report.created,
    'Plan digest': report.plan_sha256,
    'Sealed at': report.sealed_at,
    'Key fingerprint': report.signer?.fingerprint,
  }).filter(([, value]) => value);
  const problems = report.problems.map(({ kind, detail }) => [EVAL_PROBLEMS[kind], detail]);
  return [
    `<section class="badges">${evalCards(report).map(cardHtml).join('')}</section>`,
    table('Problems', ['Kind', 'Found'], problems),
    table('What it says of itself', [], facts),
    table('Samples', SAMPLE_COLUMNS, worstFirst(report.samples).map(sampleCells)),
  ].join('\n');
}

function verdictHtml(verdict: Verdict): string {
  const cards = badgeCards(verdict).map(
    (card) =>
      `<div><h3>${card.name}</h3><b class="${card.standing}">${MARKS[card.standing]} ${escaped(card.value)}</b><p>${escaped(card.shows)}</p><small>Does not show: ${escaped(card.doesNotShow)}</small></div>`,
  );
  const outcomes = [...outcomeLines(verdict), ...noteCards(verdict)].map(cardHtml);
  const violations = verdict.containment_findings?.violations.map((finding) => [
    flowText(finding),
    FINDING_WORDS[finding.kind],
  ]);
  const problems = verdict.problems.map((one) => [
    one.kind,
    'entry' in one ? `${one.key}, entry ${one.entry}` : one.key,
    one.detail,
  ]);
  return [
    `<section class="badges">${cards.join('')}</section>`,
    `<section class="badges">${outcomes.join('')}</section>`,
    table('Violations', ['Flow', 'What it did'], violations ?? []),
    table('Problems', ['Kind', 'Where', 'Found'], problems),
    verdict.format === 'record' ? recordTables(verdict) : vaultTables(verdict),
  ].join('\n');
}

function receiptHtml({ findings, signer, timestamp }: ReceiptReport): string {
  const cards = outcomeLines({
    ...NO_OUTCOME,
    containment_findings: findings?.containment ?? null,
  });
  const facts = signer ? [['Key fingerprint', signer.id]] : [];
  return `<section class="badges">${[...cards, ...noteCards({ timestamp })].map(cardHtml).join('')}</section>${table('Signer', [], facts)}`;
}

function partHtml(part: ReportPart): string {
  const { name, verdict, rows = [] } = part;
  const journal = rows.map((row) => [
    row.position,
    row.ts,
    row.label,
    row.clone,
    row.text,
    row.outcome,
  ]);
  return [
    `<article><small>${escaped(name)}</small>`,
    headline(assessMember(part)),
    part.failure ? `<p>${escaped(part.failure.hint)}</p>` : '',
    part.receipt ? receiptHtml(part.receipt) : '',
    verdict ? verdictHtml(verdict) : '',
    part.eval ? evalHtml(part.eval) : '',
    table(
      'Withheld by the sender',
      WITHHELD_COLUMNS,
      withheldRows((verdict ?? part.eval)?.withheld ?? []),
    ),
    table('Journal', ['#', 'Time', 'Kind', 'Clone', 'What', 'Outcome'], journal),
    '</article>',
  ].join('\n');
}

/** Everything in it that came from the evidence is escaped. */
export function reportBody(parts: ReportPart[]): string {
  const sorted = [...parts].sort((a, b) => rankOf(assessMember(a)) - rankOf(assessMember(b)));
  const whole = parts.length === 1 ? '' : headline(assessBatch(parts));
  return [whole, ...sorted.map(partHtml)].join('\n');
}

export function htmlReport(parts: ReportPart[], now: Date = new Date()): string {
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Verification report</title><style>${REPORT_STYLE}</style>
<h1>Range Studio verification report, ${now.toISOString()}</h1>
${reportBody(parts)}
<small>This page is not signed. To rely on a verdict, verify the evidence yourself.</small>
</html>
`;
}
