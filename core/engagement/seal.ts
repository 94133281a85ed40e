import { constants } from 'node:fs';
import { copyFile, mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessMissing } from '../base/files.ts';
import { makeScratch, removeScratch } from '../base/scratch.ts';
import { engagementPath } from '../base/state-paths.ts';
import { DIGEST, type Entry, JOURNAL_FILE, lifecycle } from '../format/journal/entry.ts';
import { provenanceKey } from '../format/vault/file-names.ts';
import {
  type SealedVault,
  type SealOptions,
  type SealSubject,
  sealVault,
} from '../storage/vault/seal.ts';
import { withholdFromJournal } from '../storage/withhold/journal.ts';
import { Withholder, type WithholdRequest } from '../storage/withhold/request.ts';
import type { Withholding } from '../verify/report.ts';
import { withheldEntries } from '../verify/vault/findings.ts';
import type { Engagement } from './store.ts';

async function copyJournal(journal: Engagement['journal'], folder: string): Promise<Entry[]> {
  // What is missing is left for the check of the copy to report.
  const copy = (key: string): Promise<void> =>
    unlessMissing(
      copyFile(join(journal.folder, key), join(folder, key), constants.COPYFILE_FICLONE),
    );
  const entries = await journal.exclusively(async (append) => {
    // Appending nothing still sets a torn last line aside.
    await append([]);
    await copy(JOURNAL_FILE);
    return journal.entries();
  });
  await mkdir(join(folder, 'items'));
  for (const digest of new Set(entries.flatMap(({ items }) => Object.values(items)))) {
    if (DIGEST.test(digest)) await copy(join('items', digest));
  }
  return entries;
}

/** What sealing would leave out. Only a scratch copy is changed. */
export async function previewWithholding(
  { journal }: Engagement,
  request: WithholdRequest,
): Promise<Withholding> {
  const [withholder, folder] = [new Withholder(request), makeScratch()];
  try {
    const withheld = await withholdFromJournal(
      folder,
      await copyJournal(journal, folder),
      withholder,
    );
    withholder.requireAllMet();
    return withholder.summary(withheldEntries({ withheld }));
  } finally {
    await removeScratch(folder);
  }
}

/** Seals the journal as it stands. The `seal` entry comes afterwards, so no vault holds its own. */
export async function sealEngagement(
  { id, scope, journal }: Engagement,
  options: SealOptions,
): Promise<SealedVault> {
  const fill = async (folder: string): Promise<void> => void (await copyJournal(journal, folder));
  const provenanceOf = (image: string): Promise<string | undefined> =>
    unlessMissing(readFile(engagementPath(id, provenanceKey(image)), 'utf8'));
  const withholder = Withholder.of(options.withhold);
  let opening = {};
  const cut: SealSubject['cut'] = async (folder, entries) => {
    const withheld = withholder && (await withholdFromJournal(folder, entries, withholder));
    if (!withheld) return undefined;
    opening = { salt: withheld.salt, whole_head: entries.at(-1)?.hash };
    return { entries: withheld.entries, commitment: withheld.commitment };
  };
  const sealed = await sealVault(
    { engagement: id, manifest: scope.manifest, fill, withholder, cut, provenanceOf },
    options,
  );
  const { vault, chain_head, entries } = sealed;
  await journal.append(lifecycle('seal', { vault, chain_head, entries, ...opening }));
  return sealed;
}
