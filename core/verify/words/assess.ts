/**
 * The one rule for whether evidence passes. Every screen, report and exit status takes its colour
 * and its sentence from `assess`, or for many things from `assessBatch`, which is built on it.
 */

import type { CheckedReceipt } from '../../analysis/review/receipt/receipt-file.ts';
import type { Failure } from '../../base/errors.ts';
import { formatCount } from '../../base/quantities.ts';
import { BADGE_NAMES, type Badges, isGreen, type Report } from '../report.ts';
import type { VaultReport } from '../vault/report.ts';
import { CAVEAT_KINDS, type Caveat, caveatsOf } from './caveats.ts';
import {
  type BadgeWords,
  badgeWords,
  listed,
  recordClaim,
  recordFailure,
  unobservedWords,
} from './record.ts';
import { vaultBadgeWords, vaultClaim, vaultFailure } from './vault.ts';

export type Verdict = Report | VaultReport;
export type Standing = 'ok' | 'warn' | 'danger' | 'neutral';

/** The worst first. Between failing and passing lies each caveat. */
export const RESULTS = ['skipped', 'fails', ...CAVEAT_KINDS, 'passes'] as const;
export type Result = (typeof RESULTS)[number];

export interface Assessment {
  /** The worst that can be said of it, in a word. */
  result: Result;
  standing: Exclude<Standing, 'neutral'>;
  sentence: string;
}

function assessment(result: Result, sentence: string): Assessment {
  const isGrave = result === 'skipped' || result === 'fails' || result === 'violated';
  return { result, standing: isGrave ? 'danger' : result === 'passes' ? 'ok' : 'warn', sentence };
}

function qualified(claim: string, caveats: Caveat[]): string {
  return caveats.length > 0
    ? `${claim}, but ${listed(caveats.map(({ text }) => text))}.`
    : `${claim}.`;
}

export function assess(verdict: Verdict): Assessment {
  const isRecord = verdict.format === 'record';
  if (!verdict.ok)
    return assessment('fails', isRecord ? recordFailure(verdict) : vaultFailure(verdict));
  const caveats = caveatsOf(verdict);
  const claim = isRecord ? recordClaim(verdict) : vaultClaim(verdict);
  return assessment(caveats[0]?.kind ?? 'passes', qualified(claim, caveats));
}

/** The exit status. A caveat is tolerated unless `strictly`, which only green satisfies. */
export function passes({ result }: Assessment, strictly = false): boolean {
  return strictly ? result === 'passes' : result !== 'fails' && result !== 'skipped';
}

/** Like a vault's, a receipt's unknown signer is a caveat, and a broken signature is a failure. */
export function assessReceipt({
  signature,
  record,
  recomputed,
  ...check
}: CheckedReceipt): Assessment {
  if (signature === 'invalid')
    return assessment('fails', 'This receipt was altered after it was signed.');
  if (check.isMismatch)
    return assessment('fails', 'This receipt was not signed by the key that you gave.');
  if (record !== 'matches' && record !== 'not-given')
    return assessment('fails', "This receipt's record does not bear it out.");
  const verdict = check.findings?.containment.verdict ?? check.claimed_verdict;
  const caveats: (Caveat | false)[] = [
    verdict === 'violated' && { kind: verdict, text: 'it says that containment was violated' },
    !recomputed && { kind: 'unchecked', text: 'it was not checked against its record' },
    verdict === 'inconclusive' && { kind: verdict, text: 'containment is inconclusive' },
    signature !== 'trusted' && { kind: 'unanchored', text: 'you do not trust its signer' },
  ];
  const found = caveats.filter((caveat) => caveat !== false);
  const claim = `This receipt ${recomputed ? 'agrees with its record' : 'matches its signature'}`;
  return assessment(found[0]?.kind ?? 'passes', qualified(claim, found));
}

/** One of many: verified, or else skipped for a reason. */
export interface Member {
  verdict?: Verdict;
  receipt?: CheckedReceipt;
  failure?: Failure;
}

export function assessMember({ verdict, receipt, failure }: Member): Assessment {
  if (receipt) return assessReceipt(receipt);
  return verdict ? assess(verdict) : assessment('skipped', failure?.message ?? 'Not verified.');
}

export const rankOf = ({ result }: Assessment): number => RESULTS.indexOf(result);

/** A batch is as bad as its worst member. One that was not read to its end has skipped the rest. */
export function assessBatch(members: Member[], isWhole = true): Assessment {
  const all = members.map(assessMember);
  const count = (result: Result): number => all.filter((one) => one.result === result).length;
  const doubtful = all.filter(({ standing }) => standing === 'warn').length;
  const tallies = [
    formatCount(count('fails'), 'fails', 'fail'),
    count('skipped') > 0 && `${formatCount(count('skipped'), 'was', 'were')} skipped`,
    count('violated') > 0 && `${count('violated')} violated containment`,
    doubtful > 0 && `${formatCount(doubtful, 'has', 'have')} caveats`,
    formatCount(count('passes'), 'passes', 'pass'),
  ].filter((tally) => tally !== false);
  const worst = RESULTS.find((result) => count(result) > 0);
  return isWhole && worst
    ? assessment(worst, `Of these ${all.length}, ${listed(tallies)}.`)
    : assessment('skipped', `Not all are checked. Of the first ${all.length}, ${listed(tallies)}.`);
}

export interface BadgeCard extends BadgeWords {
  name: keyof Badges;
  value: string;
  standing: Standing;
}

const STANDINGS: Record<string, Standing> = {
  broken: 'danger',
  mismatch: 'danger',
  unknown: 'neutral',
};

export function badgeCards(verdict: Verdict): BadgeCard[] {
  const { badges } = verdict;
  const record = verdict.format === 'record' ? verdict : verdict.record;
  const unseen = record && unobservedWords(record.coverage);
  return BADGE_NAMES.map((name) => {
    const value = badges[name];
    const words =
      verdict.format === 'record' ? badgeWords(name, value) : vaultBadgeWords(name, verdict);
    if (value === 'full' && unseen) {
      const shows = `Only of what it declared: it did not observe ${unseen}.`;
      return { name, value, standing: 'warn', ...words, shows };
    }
    const standing = isGreen(badges, name) ? 'ok' : (STANDINGS[value] ?? 'warn');
    return { name, value, standing, ...words };
  });
}

export const CONTAINMENT_STANDINGS = {
  held: 'ok',
  violated: 'danger',
  inconclusive: 'warn',
} as const;
