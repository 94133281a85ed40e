/** Imports a Compose or containerlab file from disk, with the files of its project. */
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { lstat, mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { decodeText } from '../../base/decode.ts';
import { errnoOf, StudioError } from '../../base/errors.ts';
import { copyTree, type FileTree, listTree } from '../../base/file-tree.ts';
import { isInside } from '../../base/files.ts';
import { LIMITS } from '../../model/definition/limits.ts';
import { STUDIO_FILE } from '../../model/definition/studio-file.ts';
import {
  type ImportedRange,
  type ImportOptions,
  importTopology,
} from '../../model/import/import-topology.ts';
import {
  type CarriedFile,
  joinPath,
  PROJECT_FOLDER,
  type ProjectFiles,
} from '../../model/import/project.ts';
import { listContext } from '../range/build-context.ts';
import { findYaml, readDefinitionText } from '../range/load.ts';

export interface ImportedProject extends ImportedRange {
  /** The real path of the project's folder. */
  root: string;
}

const NOT_THERE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE'];

function projectFiles(folder: string, root: string): ProjectFiles {
  return {
    find(path) {
      const full = resolve(folder, path);
      if (!isInside(folder, full) && !isInside(root, full)) return 'outside';
      try {
        const real = realpathSync(full);
        const stats = statSync(real);
        // A socket or a device leads out of the folder as a link does.
        if (!isInside(root, real) || !(stats.isFile() || stats.isDirectory())) return 'outside';
        return {
          path: relative(root, real).replaceAll(sep, '/') || '.',
          isFolder: stats.isDirectory(),
        };
      } catch (error) {
        if (NOT_THERE.includes(errnoOf(error) ?? '')) return 'missing';
        throw error;
      }
    },
    read(path) {
      const file = join(folder, path);
      try {
        if (statSync(file).size <= LIMITS.bytes) return decodeText(readFileSync(file)).text;
        throw new StudioError('file-too-large', 'It is larger than 4 MiB.', 'Split it.');
      } catch (error) {
        if (!(error instanceof StudioError)) throw error;
        throw new StudioError(error.code, `${file}: ${error.message}`, error.hint, {
          details: { file },
        });
      }
    },
    nameOf: (path) => join(folder, path),
  };
}

/** `projectDirectory` is where paths start from and must stay. Omitted, it is the file's own folder. */
export async function readProject(
  path: string,
  {
    projectDirectory,
    ...options
  }: Omit<ImportOptions, 'files'> & { projectDirectory?: string } = {},
): Promise<ImportedProject> {
  const text = await readDefinitionText(path);
  const file = resolve(path);
  const folder = resolve(projectDirectory ?? dirname(file));
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new StudioError(
      'folder-not-found',
      `${folder} is not a folder.`,
      "Give the project's folder.",
    );
  const root = realpathSync(folder);
  const name = options.name ?? (projectDirectory && basename(folder));
  return {
    ...importTopology(text, file, { ...options, name, files: projectFiles(folder, root) }),
    root,
  };
}

function treeOf(root: string, file: CarriedFile): Promise<FileTree> {
  if (file.kind !== 'context') return listTree(join(root, file.path));
  return listContext(join(root, file.path), file.dockerfile && join(root, file.dockerfile));
}

function inTheWay(path: string): StudioError {
  return new StudioError(
    'output-exists',
    `${path} exists already.`,
    'Choose a new or empty folder.',
  );
}

/** Writes the range's folder, or nothing. Returns the path of its range.yaml. */
export async function writeProject(imported: ImportedProject, output: string): Promise<string> {
  const folder = resolve(output);
  const pathOf = ({ path }: CarriedFile): string => joinPath(PROJECT_FOLDER, path);
  const texts = new Map(
    imported.files.flatMap((file) => (file.kind === 'written' ? [[pathOf(file), file.text]] : [])),
  );
  if (imported.studio_yaml !== null) texts.set(STUDIO_FILE, imported.studio_yaml);
  // Last, so that a range.yaml is never there without what it needs.
  texts.set('range.yaml', imported.yaml);
  const made = new Set(
    [...imported.files.map(pathOf), ...texts.keys()].map((path) =>
      join(folder, path.split('/')[0] ?? ''),
    ),
  );
  const existing = (await findYaml(folder, 'range')) ?? (await findYaml(folder, 'range.studio'));
  if (existing) throw inTheWay(existing);
  for (const path of made) if (await lstat(path).then(Boolean, () => false)) throw inTheWay(path);
  // Listed before anything is written, since the new folder may lie within the project.
  const trees: [FileTree, string][] = [];
  for (const file of imported.files)
    if (file.kind !== 'written') trees.push([await treeOf(imported.root, file), pathOf(file)]);
  const created = await mkdir(folder, { recursive: true }).catch((error: unknown) => {
    throw ['EEXIST', 'ENOTDIR'].includes(errnoOf(error) ?? '') ? inTheWay(folder) : error;
  });
  try {
    for (const [tree, path] of trees) await copyTree(tree, join(folder, path));
    for (const [path, text] of texts) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      // It holds what .env did, passwords included.
      await writeFile(join(folder, path), text, { mode: path === STUDIO_FILE ? 0o600 : 0o666 });
    }
  } catch (error) {
    for (const path of created ? [created] : made) await rm(path, { recursive: true, force: true });
    throw error;
  }
  return join(folder, 'range.yaml');
}
