import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** What the app was asked to open. Unpackaged, the first word is the app itself. */
export function pathArgument(argv: string[], isUnpackaged: boolean): string | undefined {
  const word = argv.slice(1).filter((each) => !each.startsWith('-'))[isUnpackaged ? 1 : 0];
  if (!word) return undefined;
  try {
    // Some file managers hand over a URL.
    return word.startsWith('file://') ? fileURLToPath(word) : resolve(word);
  } catch {
    // Such as a file on another host. The studio then says that nothing is there.
    return resolve(word);
  }
}
