/** `npx node bench/import-share.ts FOLDER…`: how many of a folder's Compose files import with nothing lost. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../core/base/errors.ts';
import type { ImportWarning } from '../core/model/import/warnings.ts';
import { readProject } from '../core/storage/workspace/import-project.ts';

/** Published ports are not counted, since every guest on the network reaches them. */
function isLoss({ kind, path }: ImportWarning): boolean {
  return kind !== 'changed' && path.startsWith('services') && !path.endsWith('.ports');
}

/** The range differs only from a host that had data there, or that used those ports itself. */
function isAsOnAFreshHost({ message }: ImportWarning): boolean {
  return /finds an empty folder\.$|^Dropped network_mode \(host\)/.test(message);
}

for (const folder of process.argv.slice(2)) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (path) => /(^|\/)(docker-)?compose\.ya?ml$/.test(path) && !/(^|\/)\./.test(path),
  );
  let [whole, asOnAFreshHost] = [0, 0];
  for (const file of files) {
    try {
      const lost = (await readProject(join(folder, file))).warnings.filter(isLoss);
      whole += Number(lost.length === 0);
      asOnAFreshHost += Number(lost.every(isAsOnAFreshHost));
      for (const { message } of lost) console.log(`${file}: ${message}`);
    } catch (error) {
      console.log(`${file}: ${messageOf(error)}`);
    }
  }
  console.log(
    `${folder}: of ${files.length} files, ${whole} whole, and ${asOnAFreshHost} as on a fresh host.\n`,
  );
}
