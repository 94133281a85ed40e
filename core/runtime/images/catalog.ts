import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { listFolder, unlessMissing } from '../../base/files.ts';
import { shippedPath } from '../../base/installation.ts';

/** A folder of `recipes/images`: `image.yaml` and, optionally, `setup.sh`. */
interface ImageFile {
  description: string;
  /** Another catalog image, or a registry's base. */
  from: string;
  /** A catalog image whose packages and set-up are applied here too. */
  like?: string;
  packages?: string[];
  /** Patterns of files to install from the folders that a slim base leaves out, such as its docs. */
  keep?: string[];
  command?: string[];
  stop_signal?: string;
}

export interface CatalogImage {
  name: string;
  description: string;
  from: string;
  packages: string[];
  keep: string[] | undefined;
  setup: string;
  command: string[] | undefined;
  stopSignal: string | undefined;
  /** Its name in the engine, which changes whenever its definition or its parent's does. */
  tag: string;
}

export const CATALOG_REPOSITORY = 'range-studio';

export function catalogNames(): Promise<string[]> {
  return listFolder(shippedPath('recipes', 'images'));
}

export async function catalogImage(name: string): Promise<CatalogImage | undefined> {
  if (!(await catalogNames()).includes(name)) return undefined;
  const read = (file: string): Promise<string> =>
    readFile(shippedPath('recipes', 'images', name, file), 'utf8');
  const file = parse(await read('image.yaml')) as ImageFile;
  const like = file.like ? await catalogImage(file.like) : undefined;
  const parent = await catalogImage(file.from);
  const content = {
    packages: [...(like?.packages ?? []), ...(file.packages ?? [])],
    keep: file.keep ?? like?.keep,
    setup: `${like?.setup ?? ''}${(await unlessMissing(read('setup.sh'))) ?? ''}`,
    command: file.command ?? (like ?? parent)?.command,
    stopSignal: file.stop_signal ?? (like ?? parent)?.stopSignal,
  };
  const key = createHash('sha256').update(JSON.stringify([parent?.tag ?? file.from, content]));
  const tag = `${CATALOG_REPOSITORY}/${name}:${key.digest('hex').slice(0, 12)}`;
  return { name, description: file.description, from: file.from, ...content, tag };
}
