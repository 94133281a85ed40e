/** One way to speak of the verdict on a record, a journal or a vault. */
import { BADGE_NAMES, type Badges, isGreen, type Report } from '../evidence/report.ts';
import { type BadgeWords, badgeWords, verdictSentence } from '../evidence/verdict-words.ts';
import type { VaultReport } from '../vault/report.ts';
import { vaultBadgeWords, vaultSentence } from '../vault/words.ts';

export type Verdict = Report | VaultReport;
export type Standing = 'ok' | 'warn' | 'danger' | 'neutral';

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

export function sentenceOf(verdict: Verdict): string {
  return verdict.format === 'record' ? verdictSentence(verdict) : vaultSentence(verdict);
}

export function standingOf({ ok, badges }: Verdict): Standing {
  if (!ok) return 'danger';
  const isWhole = badges.seal === 'complete' && badges.coverage !== 'partial';
  return badges.anchor === 'anchored' && isWhole ? 'ok' : 'warn';
}

export function badgeCards(verdict: Verdict): BadgeCard[] {
  const { badges } = verdict;
  return BADGE_NAMES.map((name) => ({
    ...{ name, value: badges[name] },
    standing: isGreen(badges, name) ? 'ok' : (STANDINGS[badges[name]] ?? 'warn'),
    ...(verdict.format === 'record'
      ? badgeWords(name, badges[name])
      : vaultBadgeWords(name, verdict)),
  }));
}

export function passes(verdict: Verdict, strictly = false): boolean {
  if (!strictly) return verdict.ok;
  return (
    verdict.problems.length === 0 && badgeCards(verdict).every(({ standing }) => standing === 'ok')
  );
}
