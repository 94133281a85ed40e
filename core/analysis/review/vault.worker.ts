import { parseForSchema } from '../../base/json.ts';
import { sha256 } from '../../base/sha256.ts';
import { serveTask } from '../../base/task.ts';
import { entryRows } from '../../format/journal/describe.ts';
import {
  DIGEST,
  type Entry,
  ownPath,
  RECORD_PREFIX,
  SCOPE_PATH,
} from '../../format/journal/entry.ts';
import type { Source } from '../../format/source.ts';
import { folderSource } from '../../storage/folder/folder-source.ts';
import { trustedKeys } from '../../storage/keys/key-store.ts';
import { tallyApprovals } from '../../verify/journal/approvals.ts';
import { readWhole } from '../../verify/journal/check-journal.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import { checkVault } from '../../verify/vault/check-vault.ts';
import type { VaultReview } from '../../verify/vault/report.ts';
import { readPlayed } from './played.ts';
import type { VaultRequest } from './review-vault.ts';

const MAX_ROWS = 2000;
const NEIGHBOURS = 2;
const MAX_SCOPE_BYTES = 16 * 2 ** 20;

async function readScope(source: Source, entries: Entry[]): Promise<unknown> {
  const digest = entries.findLast((entry) => ownPath(entry) === SCOPE_PATH)?.items.content ?? '';
  try {
    const bytes =
      DIGEST.test(digest) && (await readWhole(source, `items/${digest}`, MAX_SCOPE_BYTES));
    return bytes && sha256(bytes) === digest ? (parseForSchema(bytes.toString()) ?? null) : null;
  } catch {
    // The verdict stands without it.
    return null;
  }
}

serveTask<VaultRequest, VerifyProgress>(
  async ({ folder, format, withRun, ...anchors }, onProgress): Promise<VaultReview> => {
    const source = folderSource(folder);
    const trusted = await trustedKeys();
    const options = { ...anchors, trusted, onProgress };
    const { report, entries, held } = await checkVault(source, format, options);
    const broken = new Set(report.problems.flatMap(({ entry }) => entry ?? []));
    const firstBroken = [...broken].reduce((a, b) => Math.min(a, b), entries.length + 1);
    const isNearBreak = (position: number): boolean =>
      broken.has(position) || (broken.size > 0 && Math.abs(position - firstBroken) <= NEIGHBOURS);
    const isRecordFile = entries.map((entry) => ownPath(entry).startsWith(RECORD_PREFIX));
    const rows = entryRows(entries).filter(
      ({ position }) => !isRecordFile[position - 1] || isNearBreak(position),
    );
    const start = Math.max(
      0,
      rows.findIndex(({ position }) => position >= firstBroken) - MAX_ROWS / 2,
    );
    const shown = rows.slice(start, start + MAX_ROWS);
    const sound = entries.slice(0, firstBroken - 1);
    return {
      report,
      rows: shown,
      omittedRows: rows.length - shown.length,
      recordRows: entries.length - rows.length,
      challenges:
        withRun && held ? (await readPlayed(held.source, held.check.writers)).challenges : [],
      soundEntries: sound.length,
      approvals: tallyApprovals(entries).approvals,
      scope: await readScope(source, sound),
    };
  },
);
