import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { replaceFile } from '../../../base/files.ts';
import { engagementPath } from '../../../base/state-paths.ts';
import { claimApproval, decideApproval, requestId } from '../../../engagement/approvals.ts';
import { loadEngagement } from '../../../engagement/load.ts';
import { defineEngagement } from '../../../engagement/store.ts';
import { lifecycle } from '../../../format/journal/entry.ts';
import { provenanceKey } from '../../../format/vault/file-names.ts';

export const newKey = () => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;

/** Vaults are read-only, which stops an ordinary user from editing or removing them. */
export function makeWritable(path: string): string {
  execFileSync('chmod', ['-R', 'u+w', path]);
  return path;
}

/** Points the state folder at a new scratch folder, until `cleanUp` runs what it is given. */
export function scratchHome(cleanUp: (remove: () => void) => void): string {
  const home = mkdtempSync(join(tmpdir(), 'vault-'));
  process.env.RANGE_STUDIO_HOME = home;
  cleanUp(() => rmSync(makeWritable(home), { recursive: true }));
  return home;
}

/** The shipped lab with six entries, written by the real journal with no engine. */
export async function sampleEngagement(command = 'rm -rf /tmp/scan') {
  const engagement = await defineEngagement(await loadEngagement('shop-lab'));
  const { id, journal } = engagement;
  const clone = 'shop-attacker';
  await replaceFile(engagementPath(id, provenanceKey('box-1')), '{"version": 1}\n');
  await journal.append(lifecycle('provision', { created: { [clone]: 'box-1' }, skipped: [] }));
  await claimApproval(journal, clone, command);
  await decideApproval(journal, requestId(clone, command), { state: 'granted', via: 'cli' });
  await claimApproval(journal, clone, command);
  const items = {
    stdout: (await journal.put('removed\n')).digest,
    stderr: (await journal.put('')).digest,
  };
  await journal.append({ kind: 'exec', clone, data: { command, exit_code: 0 }, items });
  return engagement;
}
