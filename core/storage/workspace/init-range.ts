/** Starts a range in a folder, from one of the studio's templates or a shipped example. */

import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { findYaml } from '../range/load.ts';
import { asNewFiles, inTheWay, type NewFile, writeAll } from './create-range.ts';
import { listExamples } from './examples.ts';
import { namedFiles, templates } from './templates.ts';

const LONGEST_NAME = 47;
const RANGE_NAME = new RegExp(`^[a-z0-9][a-z0-9_-]{0,${LONGEST_NAME - 1}}$`);

export interface StartingPoint {
  id: string;
  kind: 'template' | 'example';
  summary: string;
  files(): Promise<NewFile[]>;
}

export interface NewRange {
  name: string;
  folder: string;
  files: string[];
}

async function readTree(root: string, folder = ''): Promise<NewFile[]> {
  const files: NewFile[] = [];
  for (const entry of await readdir(join(root, folder))) {
    const name = join(folder, entry);
    const stats = await stat(join(root, name));
    if (stats.isDirectory()) files.push(...(await readTree(root, name)));
    else {
      const content = await readFile(join(root, name));
      files.push({ name, content, isExecutable: (stats.mode & 0o100) !== 0 });
    }
  }
  return files;
}

export async function startingPoints(): Promise<StartingPoint[]> {
  const fromTemplates = templates.map(
    ({ id, summary, files }): StartingPoint => ({
      id,
      kind: 'template',
      summary,
      files: async () => asNewFiles(files),
    }),
  );
  const fromExamples = (await listExamples()).ranges.map(
    ({ name, description, path }): StartingPoint => ({
      id: name,
      kind: 'example',
      summary: description.trim().split(/(?<=\.)\s/)[0] ?? '',
      files: () => readTree(path),
    }),
  );
  return [...fromTemplates, ...fromExamples];
}

export async function startingFiles(id: string, rangeName: string): Promise<NewFile[]> {
  const known = await startingPoints();
  const chosen = known.find((point) => point.id === id);
  if (!chosen) {
    throw new StudioError(
      'unknown-template',
      `There is no template or example called "${id}".`,
      `Use one of: ${known.map((point) => point.id).join(', ')}.`,
    );
  }
  const renamed = (text: string): string =>
    namedFiles({ 'range.yaml': text }, rangeName)['range.yaml'];
  return (await chosen.files()).map((file) =>
    file.name === 'range.yaml' ? { ...file, content: renamed(String(file.content)) } : file,
  );
}

function nameAfter(folder: string): string {
  const plain = basename(folder).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const name = plain.replace(/[^a-z0-9_-]+/g, '-').replace(/^[_-]+/, '');
  return name.slice(0, LONGEST_NAME).replace(/-+$/, '') || 'my-range';
}

export async function initRange(
  path: string,
  { template = 'starter', name }: { template?: string; name?: string } = {},
): Promise<NewRange> {
  const folder = resolve(path);
  const rangeName = name ?? nameAfter(folder);
  if (!RANGE_NAME.test(rangeName)) {
    throw new StudioError(
      'invalid-name',
      `"${rangeName}" cannot name a range.`,
      `Use up to ${LONGEST_NAME} lowercase letters, digits, "-" and "_", starting with a letter or digit.`,
    );
  }
  const files = await startingFiles(template, rangeName);
  const existing = await findYaml(folder, 'range');
  if (existing) throw inTheWay(existing);
  await writeAll(folder, files);
  return { name: rangeName, folder, files: files.map((file) => file.name).sort() };
}
