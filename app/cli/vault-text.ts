import { formatCount } from '../../core/base/quantities.ts';
import type { VaultReport } from '../../core/verify/report.ts';
import { signerWords } from '../../core/verify/words/vault.ts';
import { table } from '../output/print.ts';
import { closingLines, oneLine, verdictSummary } from './verdict-text.ts';

const LISTED = 20;

/** The whole report on a journal or vault. `passed` differs from `ok` only under `--strict`. */
export function vaultText(report: VaultReport, passed: boolean): string {
  const { manifest, signer, problems } = report;
  const facts = Object.entries({
    engagement: report.engagement,
    ...manifest,
    sealed: report.sealed_at,
    'signed by': signer && signerWords(signer),
    holds: `${formatCount(report.entries, 'entry', 'entries')}, ${formatCount(report.items, 'item')}`,
    head: report.chain_head ?? report.head,
  }).flatMap(([name, value]) => (value ? [[name, oneLine(value)]] : []));
  const lines = problems.slice(0, LISTED).map(({ kind, key, entry, detail }) => {
    const place = entry ? `${key}, entry ${entry}` : key;
    return oneLine(`${kind === 'unlisted-file' ? kind : `BREAK [${kind}] at`} ${place}: ${detail}`);
  });
  if (problems.length > LISTED)
    lines.push(`… and ${problems.length - LISTED} more; --json lists all`);
  const closing = closingLines(report, passed).join('\n');
  return [verdictSummary(report), table(facts), lines.join('\n'), closing]
    .filter(Boolean)
    .join('\n\n');
}
