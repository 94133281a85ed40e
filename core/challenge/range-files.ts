import { readFile, realpath, stat } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { decodeText } from '../definition/decode.ts';
import { StudioError } from '../errors.ts';
import { unlessMissing } from '../files.ts';

/** The real path of a file of the range's, or undefined if there is none. No link may lead out. */
export async function findInRange(folder: string, path: string): Promise<string | undefined> {
  const [root, file] = [await realpath(folder), resolve(folder, path)];
  const real = await unlessMissing(realpath(file));
  const route = real ? relative(root, real) : relative(folder, file);
  if (route.split(sep)[0] === '..' || isAbsolute(route)) {
    throw new StudioError(
      'path-outside-range',
      `${path} leads out of the range's folder.`,
      `Put the file itself inside ${folder}.`,
    );
  }
  return real && (await stat(real)).isFile() ? real : undefined;
}

/** A script's text, however it was saved. */
export async function readScript(file: string, maxBytes: number): Promise<string> {
  if ((await stat(file)).size > maxBytes) {
    const message = `${file} is larger than ${maxBytes / 1024} KiB.`;
    throw new StudioError('file-too-large', message, 'Shorten it.');
  }
  return decodeText(await readFile(file)).text.replaceAll('\r\n', '\n');
}
