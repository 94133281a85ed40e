import { existsSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import dockerignore from '@balena/dockerignore';
import { type FileTree, listTree } from '../../base/file-tree.ts';
import { readDefinitionText } from './load.ts';

/** The files that a build may copy: the context, less what .dockerignore lists. */
export async function listContext(context: string, dockerfile?: string): Promise<FileTree> {
  const lists = [dockerfile && `${dockerfile}.dockerignore`, join(context, '.dockerignore')];
  const list = lists.find((file) => file && existsSync(file));
  if (!list) return listTree(context);
  const patterns = await readDefinitionText(list);
  const ignored = dockerignore({ ignorecase: false }).add(patterns);
  const hasExceptions = /^\s*!/m.test(patterns);
  // The builder is sent these whatever the list says, and a copy of the context needs them too.
  const always = [list, dockerfile ?? list].map((file) =>
    relative(context, file).replaceAll(sep, '/'),
  );
  return listTree(context, {
    keeps: (path) => always.includes(path) || !ignored.ignores(path),
    enters: () => hasExceptions,
  });
}
