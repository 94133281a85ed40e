import { readFile } from 'node:fs/promises';
import { shippedPath } from '../../../base/installation.ts';

/** The argv that runs one of the tools image's Perl scripts. */
export async function perlScript(name: string, ...args: string[]): Promise<string[]> {
  const text = await readFile(shippedPath('recipes', 'images', 'tools', `${name}.pl`), 'utf8');
  return ['perl', '-e', text, '--', ...args];
}

/** Hands over whole lines of ASCII output, wherever the reads cut it. */
export function lineReader(onLine: (line: string) => void): (bytes: Buffer) => void {
  let rest = '';
  return (bytes) => {
    const lines = (rest + bytes.toString('latin1')).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) onLine(line);
  };
}
