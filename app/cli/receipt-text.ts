import {
  blockedSentence,
  containmentSentence,
  FINDING_WORDS,
  flowText,
} from '../../core/analysis/containment/words.ts';
import type { ReceiptCheck } from '../../core/analysis/review/receipt/check-receipt.ts';
import {
  type Finding,
  type Findings,
  RECEIPT_LIMITS,
} from '../../core/format/receipt/statement.ts';
import { noteCards } from '../../core/verify/words/notes.ts';
import { coverageLines, MARKS, oneLine, timeText } from './verdict-text.ts';

const LISTED = 10;

const SIGNATURE_WORDS: Record<ReceiptCheck['signature'], string> = {
  trusted: '✓ signature  made by a key that you trust',
  'unknown-signer':
    '✗ signature  made by a key that you do not trust; see `range-studio keys trust`',
  invalid: '✗ signature  invalid: the receipt was altered',
};

const RECORD_WORDS: Record<ReceiptCheck['record'], string> = {
  'not-given': "- record     not given, so the verdict is only the signer's word",
  matches: '✓ record     has the signed seals, and gives the same findings here',
  differs: '✗ record     has the signed seals, and gives other findings than the receipt claims',
  'other-record': '✗ record     does not have the signed seals',
  broken: '✗ record     is broken; run `range-studio evidence verify` on it',
};

function findingLines(findings: Finding[], count: number): string[] {
  const lines = findings
    .slice(0, LISTED)
    .flatMap((finding) => [
      `  ${flowText(finding)} ${FINDING_WORDS[finding.kind]}`,
      ...finding.packets.map(
        ({ role, chunk, packet, time }) =>
          `    ${role.padEnd(7)} ${timeText(time)}  ${chunk}, packet ${packet}`,
      ),
    ]);
  return count > LISTED ? [...lines, `  … and ${count - LISTED} more`] : lines;
}

export function findingsText(findings: Findings): string {
  const { containment } = findings;
  const blocked = blockedSentence(containment);
  return [
    `containment: ${containment.verdict}`,
    containmentSentence(containment),
    ...findingLines(containment.violations, containment.violation_count),
    ...findingLines(containment.doubts, containment.doubt_count),
    ...(blocked ? [blocked] : []),
    ...findingLines(containment.blocked ?? [], containment.blocked_count ?? 0),
    ...coverageLines(findings, findings.coverage),
    '',
    'Limits:',
    ...RECEIPT_LIMITS.map((limit) => `  ${limit}`),
  ]
    .map(oneLine)
    .join('\n');
}

/** `passed` differs from `ok` only under `--strict`. */
export function checkText(check: ReceiptCheck, passed: boolean): string {
  const { signature, signer, record, findings } = check;
  const who = signer ? ` (${signer.name ?? signer.id})` : '';
  return [
    oneLine(SIGNATURE_WORDS[signature] + who),
    RECORD_WORDS[record],
    ...noteCards(check).map(({ standing, shows }) =>
      oneLine(`${MARKS[standing]} time       ${shows}`),
    ),
    ...(findings ? ['', findingsText(findings)] : []),
    '',
    ...(check.ok && !passed ? ['--strict needs the record, and the verdict `held`.'] : []),
    `receipt: ${passed ? 'OK' : 'FAILED'}`,
  ].join('\n');
}
