import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeScratch, removeScratch } from '../../core/base/scratch.ts';
import {
  type Comparison,
  type Cost,
  inTurns,
  measure,
  type Scale,
  settleDisk,
  studio,
} from '../measure.ts';
import { filesIn, playedRecord, recordSize } from '../played-record.ts';

export async function verifyMany(scale: Scale): Promise<Comparison> {
  const count = 200 * scale;
  const [record, folder, list] = [playedRecord(), makeScratch(), join(makeScratch(), 'files')];
  for (let copy = 0; copy < count; copy += 1)
    cpSync(record, join(folder, `run-${copy}`), { recursive: true });
  writeFileSync(list, filesIn(folder).join('\0'));
  settleDisk();
  const verifyAll = (): Cost => {
    const { lines, ...cost } = measure(studio('evidence', 'verify', folder, '--all'));
    const sound = lines.filter((line) => /^OK .* held .* valid /.test(line)).length;
    if (sound !== count) throw new Error(`Only ${sound} of ${count} were verified and scored.`);
    return cost;
  };
  const costs = await inTurns(3, verifyAll, () =>
    measure(['xargs', '-0', '-a', list, 'sha256sum']),
  );
  await removeScratch(folder);
  return { size: `${count.toLocaleString('en')} records`, ...costs, notes: [recordSize(record)] };
}
