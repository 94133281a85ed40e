import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { contains, parseCidr, parseIp } from '../../base/ipv4.ts';
import { MENTION } from '../../model/edit/address-book.ts';
import { listFiles } from './range-folder.ts';
import { readTextFile } from './text-file.ts';

const MOST_FILES = 100;
const LARGEST_BYTES = 256 * 1024;
/** The range's own programs and notes. Anything else in its folder may be evidence, which no edit may touch. */
const OWN_FILE = /^(checks|recipes|goals|project)\/|^[^/]+\.md$/;

/** The files beside a definition that mention an address in one of these subnets. */
export async function filesMentioning(folder: string, cidrs: readonly string[]): Promise<string[]> {
  const subnets = cidrs.flatMap((cidr) => parseCidr(cidr) ?? []);
  const isInside = ([, address = '']: string[]): boolean =>
    subnets.some((subnet) => contains(subnet, parseIp(address) ?? -1));
  const mentions = async (file: string): Promise<boolean> =>
    (await stat(join(folder, file))).size <= LARGEST_BYTES &&
    [...(await readTextFile(folder, file)).text.matchAll(MENTION)].some(isInside);
  const found: string[] = [];
  for (const file of (await listFiles(folder)).files.filter((one) => OWN_FILE.test(one))) {
    // One that is not text, or cannot be read, mentions nothing.
    if (found.length < MOST_FILES && (await mentions(file).catch(() => false))) found.push(file);
  }
  return found;
}
