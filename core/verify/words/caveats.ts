/** Everything that keeps unbroken evidence from being green, each in words that name it. */
import { formatCount } from '../../base/quantities.ts';
import type { Report } from '../report.ts';
import type { VaultReport } from '../vault/report.ts';
import { listed, unobservedWords } from './record.ts';

/** The gravest first. */
export const CAVEAT_KINDS = [
  'violated',
  'unchecked',
  'unsealed',
  'reaped',
  'incomplete',
  'unlisted',
  'partial',
  'unobserved',
  'inconclusive',
  'undeclared',
  'unanchored',
] as const;

export type CaveatKind = (typeof CAVEAT_KINDS)[number];

export interface Caveat {
  kind: CaveatKind;
  /** Completes "This record is internally consistent, but…". */
  text: string;
}

type Caveats = Partial<Record<CaveatKind, string | false>>;

function coverageLoss({ writers, coverage, badges }: Report): string | false {
  const gaps = Object.values(writers).reduce((sum, writer) => sum + writer.gaps.length, 0);
  if (gaps > 0) return `it admits ${formatCount(gaps, 'gap')}`;
  // A record that was not closed normally says so already, and its sources all end early.
  if (badges.seal !== 'complete') return false;
  const blind = coverage.sources.filter(({ uncovered }) => uncovered.length > 0).length;
  return (
    blind > 0 &&
    `${formatCount(blind, 'source was', 'sources were')} not shown to be observed throughout`
  );
}

/** What is true of a record whether it is bare or in a vault. */
function runCaveats(record: Report, subject: string): Caveats {
  const { badges, coverage, containment_findings: findings } = record;
  const isRead = badges.integrity !== 'unchecked';
  const unseen = unobservedWords(coverage);
  return {
    violated:
      findings?.verdict === 'violated' &&
      `containment was violated by ${formatCount(findings.violation_count, 'flow')}`,
    unchecked: !isRead && 'its chunks were not read',
    unsealed: badges.seal === 'unsealed' && `${subject} is not sealed`,
    reaped: badges.seal === 'reaped' && `${subject} was sealed only after its recorder died`,
    incomplete: badges.seal === 'incomplete' && 'its recorder did not finish cleanly',
    partial: coverageLoss(record),
    unobserved: unseen !== undefined && `it did not observe ${unseen}`,
    inconclusive:
      findings?.verdict === 'inconclusive' &&
      badges.coverage === 'full' &&
      `containment is inconclusive, as ${listed(findings.reasons)}`,
    undeclared:
      isRead && !coverage.declared && `${subject} does not say what should have been observed`,
  };
}

function vaultAnchorWords({ anchored_entries: vouched, signer }: VaultReport): string {
  if (vouched > 0)
    return `an outside hash vouches only for ${formatCount(vouched, 'entry', 'entries')}`;
  if (signer?.source === 'unconfirmed') return 'the signer has not confirmed its key';
  return signer ? 'nothing outside it says who signed it' : 'nothing outside it vouches for it';
}

function ownCaveats(verdict: Report | VaultReport): Caveats {
  const isUnanchored = verdict.badges.anchor !== 'anchored';
  if (verdict.format === 'record') {
    const unanchored = isUnanchored && 'nothing outside it vouches for it';
    return { ...runCaveats(verdict, 'it'), unanchored };
  }
  return {
    ...(verdict.record
      ? runCaveats(verdict.record, 'the record in it')
      : { unsealed: verdict.badges.seal === 'unsealed' && 'it is not sealed' }),
    unanchored: isUnanchored && vaultAnchorWords(verdict),
  };
}

/** For evidence with no break, whose every problem is therefore an unlisted file. */
export function caveatsOf(verdict: Report | VaultReport): Caveat[] {
  const held = verdict.format === 'record' ? undefined : verdict.record;
  const strays = verdict.problems.length + (held?.problems.length ?? 0);
  const caveats: Caveats = {
    ...ownCaveats(verdict),
    unlisted:
      strays > 0 &&
      `${formatCount(strays, 'file in its folder is', 'files in its folder are')} not part of it`,
  };
  return CAVEAT_KINDS.flatMap((kind) => {
    const text = caveats[kind];
    return text ? [{ kind, text }] : [];
  });
}
