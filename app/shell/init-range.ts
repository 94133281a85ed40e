/** Starts a range in a folder, from one of the studio's templates or a shipped example. */

import { lstat, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { errnoOf, StudioError } from '../../core/base/errors.ts';
import { unlessMissing } from '../../core/base/files.ts';
import { defaultRangesFolder } from '../../core/base/state-paths.ts';
import { requireTrust } from '../../core/build/trust.ts';
import { findYaml, loadRange } from '../../core/storage/range/load.ts';
import { namedFiles, templates } from '../../core/storage/workspace/templates.ts';
import { listExamples } from './examples.ts';

const LONGEST_NAME = 47;
const RANGE_NAME = new RegExp(`^[a-z0-9][a-z0-9_-]{0,${LONGEST_NAME - 1}}$`);

interface NewFile {
  name: string;
  content: string | Buffer;
  isExecutable?: boolean;
}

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
      files: async () =>
        Object.entries(files).map(([name, content]) => ({
          name,
          content,
          isExecutable: content.startsWith('#!'),
        })),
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

async function filesOf(id: string, rangeName: string): Promise<NewFile[]> {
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

function inTheWay(path: string): StudioError {
  const hint = 'Name a new or empty folder. Nothing was written.';
  return new StudioError('output-exists', `${path} is in the way.`, hint);
}

/** All or nothing, and never over a file that exists. */
async function writeAll(folder: string, files: NewFile[]): Promise<void> {
  const made: string[] = [];
  try {
    for (const { name, content, isExecutable } of files) {
      const path = join(folder, name);
      const newFolder = await mkdir(dirname(path), { recursive: true });
      if (newFolder) made.push(newFolder);
      await writeFile(path, content, { flag: 'wx', mode: isExecutable ? 0o777 : 0o666 });
      made.push(path);
    }
  } catch (error) {
    for (const path of made) await rm(path, { recursive: true, force: true });
    if (errnoOf(error) !== 'EEXIST' && errnoOf(error) !== 'ENOTDIR') throw error;
    throw inTheWay((error as NodeJS.ErrnoException).path ?? folder);
  }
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
  const files = await filesOf(template, rangeName);
  const existing = await findYaml(folder, 'range');
  if (existing) throw inTheWay(existing);
  await writeAll(folder, files);
  return { name: rangeName, folder, files: files.map((file) => file.name).sort() };
}

/** Copies an example to where the studio keeps new ranges, in a folder whose name is free there. */
export async function copyToRangesFolder(example: string): Promise<string> {
  for (let copy = 1; ; copy++) {
    const folder = join(defaultRangesFolder(), `my-${example}${copy > 1 ? `-${copy}` : ''}`);
    if (await unlessMissing(lstat(folder))) continue;
    // Builds are kept by the range's name, so under the example's it starts out built.
    await initRange(folder, { template: example, name: example });
    // Its recipes are the shipped ones, so there is nobody to ask about.
    await requireTrust(await loadRange(folder), true);
    return folder;
  }
}
