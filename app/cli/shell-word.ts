import { relative } from 'node:path';
import { quote } from '../../core/base/shell-text.ts';

/** A folder as the user would type it in a suggested command. */
export function asShellWord(folder: string): string {
  const fromHere = relative('.', folder) || '.';
  const path = fromHere.startsWith('..') ? folder : fromHere.replace(/^-/, './-');
  return /^[\w./-]+$/.test(path) ? path : quote(path);
}
