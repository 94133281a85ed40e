import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { z } from 'zod';
import { decodeText } from '../base/decode.ts';
import { messageOf, StudioError } from '../base/errors.ts';
import { listFolder, unlessMissing } from '../base/files.ts';
import { shippedPath } from '../base/installation.ts';
import { checkShape, lineOfSyntaxError } from '../base/json.ts';
import {
  agentsSchema,
  ENGAGEMENT_ID,
  type LoadedEngagement,
  manifestSchema,
  profileSchema,
  type Scope,
  scopeProblem,
} from '../format/engagement.ts';
import { parseStrictIntegers } from '../format/journal/exact-json.ts';
import { tieredPattern } from './tiered.ts';

const MAX_FILE_BYTES = 2 ** 20;
const INTEGER_KEYS = ['count', 'ports', 'wall_clock_minutes', 'retention_days'];
const JSON_NAME = /^(.+)\.json$/i;
const PROFILE_NAME = /^[a-z0-9][a-z0-9-]{0,39}$/;

const shippedFolder = (): string => shippedPath('examples', 'engagements');

function invalid(file: string, problem: string): StudioError {
  const hint = 'Correct it and define it again. docs/engagements.md lists every key.';
  return new StudioError('invalid-engagement', `${file}: ${problem}.`, hint, { details: { file } });
}

async function readChecked<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
): Promise<z.output<Schema> | undefined> {
  const stats = await unlessMissing(stat(file));
  if (!stats) return undefined;
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES)
    throw invalid(file, 'it must be a file of at most 1 MiB');
  const { text } = decodeText(await readFile(file));
  let value: unknown;
  try {
    value = parseStrictIntegers(text, (key) => !INTEGER_KEYS.includes(key));
  } catch (error) {
    if (error instanceof RangeError) throw invalid(file, 'it nests too deeply');
    throw invalid(file, `it is not JSON at line ${lineOfSyntaxError(text)} (${messageOf(error)})`);
  }
  const { data, fault } = checkShape(schema, value, {
    error: ({ input }) => (input === undefined ? 'is required' : undefined),
  });
  if (!fault) return data;
  const { path, message } = fault;
  const at = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  throw invalid(file, at ? `${at.slice(1)}: ${message}` : message);
}

async function firstFile(candidates: string[]): Promise<string | undefined> {
  for (const path of candidates)
    if ((await unlessMissing(stat(path)))?.isFile()) return resolve(path);
  return undefined;
}

/** Each `<name>.json` in these folders, whatever the case of its extension. */
async function pathsOf(name: string, folders: string[]): Promise<string[]> {
  const pathsIn = async (folder: string): Promise<string[]> =>
    (await listFolder(folder))
      .filter((file) => JSON_NAME.exec(file)?.[1] === name)
      .map((file) => join(folder, file));
  return (await Promise.all(folders.map(pathsIn))).flat();
}

async function jsonNames(folders: string[]): Promise<string[]> {
  const names = (await Promise.all(folders.map(listFolder))).flat();
  return [...new Set(names.flatMap((name) => JSON_NAME.exec(name)?.[1] ?? []))].filter(
    (name) => !name.includes('.'),
  );
}

/** The ids of the manifests in `./engagements` and of the shipped ones. */
export function definableIds(): Promise<string[]> {
  return jsonNames(['engagements', shippedFolder()]);
}

/** Reads a manifest, by its path or its id, with its profiles and its agent configuration. */
export async function loadEngagement(idOrPath: string): Promise<LoadedEngagement> {
  const byId = await pathsOf(idOrPath, ['engagements', shippedFolder()]);
  const file = await firstFile(ENGAGEMENT_ID.test(idOrPath) ? byId : [idOrPath]);
  const manifest = file && (await readChecked(file, manifestSchema));
  if (!file || !manifest) {
    const hint = `Give the path of a manifest, or one of: ${(await definableIds()).join(', ')}.`;
    throw new StudioError('manifest-not-found', `There is no manifest "${idOrPath}".`, hint);
  }
  if (JSON_NAME.exec(basename(file))?.[1] !== manifest.id)
    throw invalid(file, `id: "${manifest.id}" must be the file's name`);

  const folder = dirname(file);
  const [agentsFile] = await pathsOf(`${manifest.id}.herdr`, [folder]);
  const { agents = [], tiered = [] } =
    (agentsFile && (await readChecked(agentsFile, agentsSchema))) || {};
  tiered.forEach(tieredPattern);
  const scope: Scope = { version: 1, manifest, profiles: {}, agents, tiered };
  const recipeFolders: Record<string, string> = {};
  const homes = [folder, dirname(folder), shippedFolder()].map((home) => join(home, 'profiles'));
  for (const [index, { profile: name }] of manifest.ranges.entries()) {
    if (Object.hasOwn(scope.profiles, name)) continue;
    const found = PROFILE_NAME.test(name) && (await firstFile(await pathsOf(name, homes)));
    const profile = found && (await readChecked(found, profileSchema));
    if (!found || !profile) {
      const known = (await jsonNames(homes)).join(', ');
      throw invalid(file, `ranges[${index}].profile: there is no profile "${name}", only ${known}`);
    }
    scope.profiles[name] = profile;
    recipeFolders[name] = join(dirname(found), 'recipes');
  }
  const problem = scopeProblem(scope);
  if (problem) throw invalid(file, problem);
  return { scope, file, recipeFolders };
}
