/** A digest that changes whenever anything in a folder does. Its calls block. */
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, statfsSync } from 'node:fs';
import { sep } from 'node:path';
import { LIMITS } from '../../format/record/limits.ts';
import { fileDigester } from '../../storage/folder/file-digester.ts';

/**
 * ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. On these the kernel stamps every change of a
 * file, and no program can set that stamp back, as any can the time of modification.
 */
const STAMPING_SYSTEMS = [
  0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010,
];
/** Stamps are coarse, so a file that changed this lately could change again under the same one. */
const SETTLING_MS = 3000;

/**
 * By each file's stamp where that can be trusted, and otherwise by its bytes. Undefined for an odd
 * folder. Two that are taken as of one moment differ only if the files do.
 */
export function fingerprint(folder: string, asOfMs = Date.now()): string | undefined {
  const hash = createHash('sha256');
  const settledBefore = asOfMs - SETTLING_MS;
  let digestFile: ReturnType<typeof fileDigester> | undefined;
  let files = 0;

  function add(prefix: string, depth: number, stampingDevice: bigint | undefined): boolean {
    for (const name of readdirSync(folder + sep + prefix).sort()) {
      const key = prefix + name;
      const stats = lstatSync(folder + sep + key, { bigint: true });
      if (++files > LIMITS.files || depth > LIMITS.folderDepth) return false;
      hash.update(`${key}\0${stats.mode}\0`);
      if (stats.isDirectory()) {
        if (!add(`${key}/`, depth + 1, stampingDevice)) return false;
      } else if (!stats.isFile()) return false;
      else if (stats.dev === stampingDevice && stats.ctimeMs < settledBefore)
        hash.update(`${stats.dev} ${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}\0`);
      else {
        digestFile ??= fileDigester(folder);
        const digest = digestFile(key, Number(stats.size));
        if (digest === undefined) return false;
        hash.update(`${digest}\0`);
      }
    }
    return true;
  }

  try {
    const isStamping =
      process.platform === 'linux' && STAMPING_SYSTEMS.includes(statfsSync(folder).type);
    const device = isStamping ? lstatSync(folder + sep, { bigint: true }).dev : undefined;
    return add('', 0, device) ? hash.digest('hex') : undefined;
  } catch {
    // Verifying it will say what is wrong.
    return undefined;
  }
}
