import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { decodeText } from '../../base/decode.ts';
import { StudioError } from '../../base/errors.ts';
import { listFolder, unlessMissing } from '../../base/files.ts';
import type { Challenge } from '../../model/definition/challenges-schema.ts';
import type { Collector } from '../../model/definition/collectors.ts';
import { CUSTOM_GOALS_FOLDER, customTypesAmong } from '../../model/definition/custom-goals.ts';
import type { Diagnostic, Loc } from '../../model/definition/diagnostics.ts';
import { LIMITS } from '../../model/definition/limits.ts';
import type { Range } from '../../model/definition/schema.ts';
import {
  parseStudioFile,
  STUDIO_FILE,
  type StudioFile,
} from '../../model/definition/studio-file.ts';
import {
  type Validation,
  validateChallenges,
  validateCollectors,
  validateRange,
} from '../../model/definition/validate.ts';
import { TOO_LARGE } from '../../model/definition/yaml-syntax.ts';
import { referableIn } from '../../model/edit/skeleton.ts';

export interface LoadedRange {
  /** Absolute, like `folder`. */
  file: string;
  folder: string;
  text: string;
  range: Range;
  /** `{version: 1}` when there is no range.studio.yaml. */
  studio: StudioFile;
  /** Empty when there is no such file, like `collectors`. */
  challenges: Challenge[];
  collectors: Collector[];
  /** Those of range.yaml. */
  warnings: Diagnostic[];
  /** The line of range.yaml that declares `loc`, or the nearest thing above it. */
  lineOf(loc: Loc): number | undefined;
  /** Where range.studio.yaml says that. */
  inStudioFile(loc: Loc): { file: string; line: number };
}

export interface FileReport extends Validation {
  file: string;
}

export const COMPANION = /^(challenges|collectors|range\.studio)\.ya?ml$/;

/** The file of that name in a folder, as `.yaml` or else `.yml`. */
export async function findYaml(folder: string, stem: string): Promise<string | undefined> {
  for (const extension of ['yaml', 'yml']) {
    const file = join(folder, `${stem}.${extension}`);
    if ((await unlessMissing(stat(file)))?.isFile()) return file;
  }
  return undefined;
}

/** The absolute path of the definition that `path` means: itself, or the one in or beside it. */
export async function findDefinition(path: string): Promise<string> {
  const absolute = resolve(path);
  const found = await unlessMissing(stat(absolute));
  if (found && !found.isDirectory() && !COMPANION.test(basename(absolute))) return absolute;
  const folder = found?.isDirectory() ? absolute : dirname(absolute);
  const file = found && (await findYaml(folder, 'range'));
  if (file) return file;
  throw new StudioError(
    'definition-not-found',
    found ? `There is no range.yaml in ${folder}.` : `${path} does not exist.`,
    'Give the path of a range.yaml, or of the folder that holds one.',
  );
}

/** Reads a YAML file however it was saved, refusing one past the size limit before reading it. */
export async function readDefinitionText(file: string): Promise<string> {
  const found = await unlessMissing(stat(file));
  if (!found?.isFile()) {
    const message = found ? `${file} is not a regular file.` : `${file} does not exist.`;
    throw new StudioError('definition-not-found', message, 'Give the path of a YAML file.');
  }
  try {
    if (found.size > LIMITS.bytes) throw StudioError.from(TOO_LARGE);
    return decodeText(await readFile(file)).text;
  } catch (error) {
    if (!(error instanceof StudioError)) throw error;
    throw new StudioError(error.code, `${file}: ${error.message}`, error.hint, {
      details: { file },
    });
  }
}

/** The goal types that a range defines, known from the names of its files alone. */
export async function customGoalTypes(folder: string): Promise<string[]> {
  return customTypesAmong(await listFolder(join(folder, CUSTOM_GOALS_FOLDER)));
}

/** Validates a definition and the files beside it. `loaded` is there when all of them are valid. */
export async function inspectRange(
  path: string,
): Promise<{ reports: FileReport[]; loaded: LoadedRange | undefined }> {
  const file = await findDefinition(path);
  const folder = dirname(file);
  const text = await readDefinitionText(file);
  const validation = validateRange(text);
  const { range, source, issues, semanticChecked } = validation;
  const named = referableIn(validation);
  const reports: FileReport[] = [{ file, issues, semanticChecked }];

  async function companion<Result extends Pick<Validation, 'issues'> & Partial<Validation>>(
    stem: string,
    validate: (text: string, range: Range | undefined) => Result,
  ): Promise<Result | undefined> {
    const found = await findYaml(folder, stem);
    if (!found) return undefined;
    const result = validate(await readDefinitionText(found), named);
    reports.push({
      file: found,
      issues: result.issues,
      semanticChecked: result.semanticChecked ?? true,
    });
    return result;
  }

  const customTypes = await customGoalTypes(folder);
  const withCustomTypes = (text: string): ReturnType<typeof validateChallenges> =>
    validateChallenges(text, named, customTypes);
  const { challenges } = (await companion('challenges', withCustomTypes)) ?? { challenges: [] };
  const { collectors } = (await companion('collectors', validateCollectors)) ?? { collectors: [] };
  const { studio, source: studioSource } =
    (await companion('range.studio', parseStudioFile)) ?? parseStudioFile('');
  if (!range || !challenges || !collectors || !studio) return { reports, loaded: undefined };
  const lineOf = (loc: Loc): number => source.positionAt(source.spanOf(loc).offset).line;
  const studioFile = (await findYaml(folder, 'range.studio')) ?? join(folder, STUDIO_FILE);
  const inStudioFile: LoadedRange['inStudioFile'] = (loc) => ({
    file: studioFile,
    line: studioSource.positionAt(studioSource.spanOf(loc, true).offset).line,
  });
  const loaded = { file, folder, text, range, studio, challenges, collectors, lineOf };
  return { reports, loaded: { ...loaded, inStudioFile, warnings: issues } };
}

/** Throws `invalid-definition`, naming the first error, unless every file is valid. */
export async function loadRange(path: string): Promise<LoadedRange> {
  const { reports, loaded } = await inspectRange(path);
  if (loaded) return loaded;
  const errors = reports.flatMap(({ file, issues }) =>
    issues
      .filter(({ severity, code }) => severity === 'error' && code !== 'range-invalid')
      .map((issue) => ({ ...issue, file, issues })),
  );
  const [{ file, issues, line, col, code, message, hint }] = errors as [(typeof errors)[number]];
  const more =
    errors.length > 1 ? ` \`range-studio validate\` lists all ${errors.length} errors.` : '';
  throw new StudioError(
    'invalid-definition',
    `${file}:${line}:${col}: ${message} [${code}]`,
    hint + more,
    {
      details: { file, line, issues },
    },
  );
}
