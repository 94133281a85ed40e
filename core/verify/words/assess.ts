/** A verdict as screens and reports show it: the pass rule's result, with a colour and a sentence. */
import type { Failure } from '../../base/errors.ts';
import { formatCount } from '../../base/quantities.ts';
import type { Result } from '../pass-rule.ts';
import {
  batchResult,
  passes,
  RESULTS,
  receiptCaveats,
  receiptResult,
  verdictResult,
} from '../pass-rule.ts';
import type { Badges, ReceiptReport, Verdict } from '../report.ts';
import { recordFailure } from '../report.ts';
import { caveatWords, RECEIPT_CAVEAT_WORDS } from './caveats.ts';
import { existedBy } from './notes.ts';
import type { BadgeWords } from './record.ts';
import { badgeWords, listed, recordClaim, unobservedWords } from './record.ts';
import { vaultBadgeWords, vaultClaim, vaultFailure } from './vault.ts';

export type Standing = 'ok' | 'warn' | 'danger' | 'neutral';

export interface Assessment {
  /** The worst that can be said of it, in a word. */
  result: Result;
  standing: Exclude<Standing, 'neutral'>;
  sentence: string;
}

export function assessment(result: Result, sentence: string): Assessment {
  const isGrave = !passes(result) || result === 'violated';
  return { result, standing: isGrave ? 'danger' : result === 'passes' ? 'ok' : 'warn', sentence };
}

function qualified(claim: string, caveats: string[]): string {
  return caveats.length > 0 ? `${claim}, but ${listed(caveats)}.` : `${claim}.`;
}

export function assess(verdict: Verdict): Assessment {
  const result = verdictResult(verdict);
  const isRecord = verdict.format === 'record';
  if (result === 'fails')
    return assessment(result, isRecord ? recordFailure(verdict) : vaultFailure(verdict));
  const claim = isRecord ? recordClaim(verdict) : vaultClaim(verdict);
  return assessment(result, qualified(claim, caveatWords(verdict)) + existedBy(verdict));
}

function receiptFailure({ signature, isMismatch, timestamp }: ReceiptReport): string {
  if (signature === 'invalid') return 'This receipt was altered after it was signed.';
  if (isMismatch) return 'This receipt was not signed by the key that you gave.';
  if (timestamp?.fault) return `This receipt's timestamp does not hold: ${timestamp.fault}.`;
  return "This receipt's record does not bear it out.";
}

export function assessReceipt(receipt: ReceiptReport): Assessment {
  const result = receiptResult(receipt);
  if (result === 'fails') return assessment(result, receiptFailure(receipt));
  const shown = receipt.recomputed ? 'agrees with its record' : 'matches its signature';
  const caveats = receiptCaveats(receipt).map((caveat) => RECEIPT_CAVEAT_WORDS[caveat] ?? caveat);
  return assessment(result, qualified(`This receipt ${shown}`, caveats) + existedBy(receipt));
}

/** One of many: verified, or else skipped for a reason. */
export interface Member {
  verdict?: Verdict;
  receipt?: ReceiptReport;
  eval?: Assessment;
  failure?: Failure;
}

export function assessMember({ verdict, receipt, eval: whole, failure }: Member): Assessment {
  if (whole) return assessment(whole.result, whole.sentence);
  if (receipt) return assessReceipt(receipt);
  return verdict ? assess(verdict) : assessment('skipped', failure?.message ?? 'Not verified.');
}

export const rankOf = ({ result }: Assessment): number => RESULTS.indexOf(result);

export function assessBatch(members: Member[], isWhole = true): Assessment {
  const all = members.map(assessMember);
  const count = (result: Result): number => all.filter((one) => one.result === result).length;
  const doubtful = all.filter(({ standing }) => standing === 'warn').length;
  const tallies = [
    formatCount(count('fails'), 'fails', 'fail'),
    count('skipped') > 0 && `${formatCount(count('skipped'), 'was', 'were')} skipped`,
    count('unfinished') > 0 && `${formatCount(count('unfinished'), 'is', 'are')} unfinished`,
    count('violated') > 0 && `${count('violated')} violated containment`,
    doubtful > 0 && `${formatCount(doubtful, 'has', 'have')} caveats`,
    formatCount(count('passes'), 'passes', 'pass'),
  ].filter((tally) => tally !== false);
  const results = all.map(({ result }) => result);
  const opening = isWhole && all.length > 0 ? 'Of these' : 'Not all are checked. Of the first';
  return assessment(batchResult(results, isWhole), `${opening} ${all.length}, ${listed(tallies)}.`);
}

export interface BadgeCard extends BadgeWords {
  name: keyof Badges;
  value: string;
  standing: Standing;
}

const GREEN: Badges = {
  integrity: 'intact',
  seal: 'complete',
  anchor: 'anchored',
  coverage: 'full',
};

export const BADGE_NAMES = Object.keys(GREEN) as (keyof Badges)[];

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
    const standing = value === GREEN[name] ? 'ok' : (STANDINGS[value] ?? 'warn');
    return { name, value, standing, ...words };
  });
}

export const CONTAINMENT_STANDINGS = {
  held: 'ok',
  violated: 'danger',
  inconclusive: 'warn',
} as const;
