/** Where a live journal's chain first breaks. Its items are left to a full verification. */
import { readFile, stat } from 'node:fs/promises';
import { unlessMissing } from '../../base/files.ts';
import { checkJournal } from '../../verify/vault/journal.ts';
import { nodePlatform } from '../platform.ts';

export interface Damage {
  line: number;
  detail: string;
}

/** By file. The studio asks about every second, and replaying a chain hashes every line. */
const latest = new Map<string, { stamp: string; damage: Damage | null }>();

export async function findDamage(file: string): Promise<Damage | null> {
  const stats = await unlessMissing(stat(file, { bigint: true }));
  if (!stats) return null;
  const stamp = `${stats.ino} ${stats.size} ${stats.ctimeNs}`;
  const known = latest.get(file);
  if (known?.stamp === stamp) return known.damage;
  const check = await checkJournal(await readFile(file), nodePlatform, async () => ({ size: 0 }));
  const first = check?.problems.sort((a, b) => Number(a.entry) - Number(b.entry))[0];
  const damage = first ? { line: Number(first.entry), detail: first.detail } : null;
  latest.set(file, { stamp, damage });
  return damage;
}

export function damageText({ line, detail }: Damage): string {
  return `The journal is damaged at line ${line}: ${detail.replace(/^line \d+/, 'it')}.`;
}
