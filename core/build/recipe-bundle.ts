import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, isAbsolute, join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { StudioError } from '../base/errors.ts';
import { lstatForLinux } from '../base/file-modes.ts';
import { isInside, readEnd, unlessMissing } from '../base/files.ts';
import { spacedJson } from '../format/record/canonical-json.ts';
import { type Finding, toDiagnostics } from '../model/definition/diagnostics.ts';
import { scalar } from '../model/definition/fields.ts';
import { checkStructure, topMapping } from '../model/definition/structure.ts';
import { readYaml } from '../model/definition/yaml-source.ts';
import { readDefinitionText } from '../storage/range/load.ts';

const MAX_FILES = 10_000;
const MAX_BYTES = 2 ** 31;

const inputSchema = z.strictObject({
  description: z.string().optional(),
  default: scalar.optional(),
});
const recipeSchema = z.strictObject({
  name: z.string(),
  version: z.string(),
  description: z.string().optional(),
  entrypoint: z.string(),
  mode: z.enum(['online', 'offline']).default('online'),
  after: z.array(z.string()).default([]),
  inputs: z.record(z.string(), inputSchema.nullable()).default({}),
});

type RecipeInput = z.output<typeof inputSchema>;

export interface Recipe {
  name: string;
  version: string;
  description: string;
  entrypoint: string;
  mode: 'online' | 'offline';
  /** The recipes that it waits for, on other guests. */
  after: string[];
  /** One with no default is required. */
  inputs: Record<string, RecipeInput>;
  folder: string;
}

function invalid(
  folder: string,
  problem: string,
  hint: string,
  file = join(folder, 'recipe.yaml'),
  line = 1,
): StudioError {
  const message = `The recipe in ${folder} ${problem}`;
  return new StudioError('recipe-bundle-invalid', message, hint, { details: { file, line } });
}

export async function readRecipe(folder: string): Promise<Recipe> {
  const file = join(folder, 'recipe.yaml');
  const source = readYaml(await readDefinitionText(file));
  const findings: Finding[] = [];
  const document = topMapping(source, findings);
  const recipe = document && checkStructure(recipeSchema, document, source, findings);
  if (!recipe) {
    const [issue] = toDiagnostics(findings, source);
    throw invalid(
      folder,
      `has a bad recipe.yaml: ${issue?.message}`,
      issue?.hint ?? '',
      file,
      issue?.line,
    );
  }
  if (recipe.name !== basename(folder)) {
    throw invalid(folder, `calls itself "${recipe.name}".`, 'Give it the name of its folder.');
  }
  const inputs = Object.fromEntries(
    Object.entries(recipe.inputs).map(([name, input]) => [name, input ?? {}]),
  );
  return { ...recipe, description: recipe.description ?? '', inputs, folder };
}

export async function fileDigest(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

export async function requireEntrypoint({ folder, entrypoint }: Recipe): Promise<void> {
  const path = join(folder, entrypoint);
  const isWithin = !isAbsolute(entrypoint) && isInside(folder, path);
  const entry = isWithin ? await unlessMissing(lstatForLinux(path)) : undefined;
  if (!entry?.isFile())
    throw invalid(
      folder,
      `has no file "${entrypoint}".`,
      'Set "entrypoint" to a file in that folder.',
    );
  if ((entry.mode & 0o111) === 0)
    throw invalid(
      folder,
      'has an entrypoint that is not executable.',
      process.platform === 'win32'
        ? 'Start it with a line such as `#!/bin/sh`.'
        : `Run \`chmod +x ${path}\`.`,
      path,
    );
  if (/^\uFEFF|^#![^\n]*\r\n/.test(String(await readEnd(path, 'first', 256)))) {
    const problem =
      'has an entrypoint saved with Windows line ends or a byte-order mark, which no shell can run.';
    throw invalid(folder, problem, `Save ${entrypoint} as UTF-8 with LF line ends.`, path);
  }
}

/** A bundle's identity: its files' paths, contents and execute bits. Refuses one that cannot run. */
export async function recipeDigest(recipe: Recipe): Promise<string> {
  const files = new Map<string, { exec: boolean; sha256: string }>();
  let bytes = 0;
  async function visit(relative: string): Promise<void> {
    const path = join(recipe.folder, relative);
    const stats = await lstatForLinux(relative ? path : `${path}/.`);
    if (stats.isDirectory()) {
      for (const name of await readdir(path)) await visit(posix.join(relative, name));
      return;
    }
    if (!stats.isFile()) {
      throw invalid(
        recipe.folder,
        `holds ${relative}, which is a link or a special file.`,
        'Put a copy of the file there.',
      );
    }
    bytes += stats.size;
    if (files.size >= MAX_FILES || bytes > MAX_BYTES) {
      const problem = `has more than ${MAX_FILES} files or ${MAX_BYTES / 2 ** 30} GiB.`;
      throw invalid(recipe.folder, problem, 'Fetch large content in the guest during the build.');
    }
    files.set(relative, { exec: (stats.mode & 0o111) !== 0, sha256: await fileDigest(path) });
  }
  await visit('');
  await requireEntrypoint(recipe);
  return jsonDigest({ files: Object.fromEntries(files), format: 'recipe-digest-1' });
}

export function jsonDigest(value: unknown): string {
  // The round trip drops undefined members, which the canonical encoder has no spelling for.
  return createHash('sha256')
    .update(spacedJson(JSON.parse(JSON.stringify(value))))
    .digest('hex');
}
