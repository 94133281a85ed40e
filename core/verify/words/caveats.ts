/** Each caveat in words, which complete "This record is internally consistent, but…". */
import { formatCount } from '../../base/quantities.ts';
import { type Caveat, caveatsOf } from '../pass-rule.ts';
import type { Report, Verdict } from '../report.ts';
import { UNTIMED_WORDS } from './notes.ts';
import { listed, unobservedWords } from './record.ts';

export const RECEIPT_CAVEAT_WORDS: Partial<Record<Caveat, string>> = {
  violated: 'it says that containment was violated',
  unchecked: 'it was not checked against its record',
  inconclusive: 'containment is inconclusive',
  unanchored: 'you do not trust its signer',
  untimed: UNTIMED_WORDS,
};

function lossWords({ writers, coverage }: Report): string {
  const gaps = Object.values(writers).reduce((sum, writer) => sum + writer.gaps.length, 0);
  if (gaps > 0) return `it admits ${formatCount(gaps, 'gap')}`;
  const blind = coverage.sources.filter(({ uncovered }) => uncovered.length > 0).length;
  return `${formatCount(blind, 'source was', 'sources were')} not shown to be observed throughout`;
}

function anchorWords(verdict: Verdict): string {
  const { anchored_entries: vouched = 0, signer = null } =
    verdict.format === 'record' ? {} : verdict;
  if (vouched > 0)
    return `an outside hash vouches only for ${formatCount(vouched, 'entry', 'entries')}`;
  if (signer?.source === 'unconfirmed') return 'the signer has not confirmed its key';
  return signer ? 'nothing outside it says who signed it' : 'nothing outside it vouches for it';
}

export function caveatWords(verdict: Verdict): string[] {
  const held = verdict.format === 'record' ? undefined : verdict.record;
  const record = verdict.format === 'record' ? verdict : held;
  const subject = held ? 'the record in it' : 'it';
  const findings = record?.containment_findings;
  const strays = verdict.problems.length + (held?.problems.length ?? 0);
  // Each is worded only if it applies: the first list to be formatted takes a while.
  const words: Record<Caveat, () => string | undefined> = {
    violated: () =>
      `containment was violated by ${formatCount(findings?.violation_count ?? 0, 'flow')}`,
    unchecked: () => 'its chunks were not read',
    unsealed: () => `${subject} is not sealed`,
    reaped: () => `${subject} was sealed only after its recorder died`,
    incomplete: () => 'its recorder did not finish cleanly',
    unlisted: () =>
      `${formatCount(strays, 'file in its folder is', 'files in its folder are')} not part of it`,
    withheld: () => 'its sender withheld parts of it',
    partial: () => record && lossWords(record),
    unobserved: () => record && `it did not observe ${unobservedWords(record.coverage)}`,
    inconclusive: () =>
      findings
        ? `containment is inconclusive, as ${listed(findings.reasons)}`
        : 'containment was not worked out',
    undeclared: () => `${subject} does not say what should have been observed`,
    unanchored: () => anchorWords(verdict),
    untimed: () => UNTIMED_WORDS,
  };
  return caveatsOf(verdict).map((caveat) => words[caveat]() ?? caveat);
}
