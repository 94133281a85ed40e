/** Challenges from a file that need not be the challenges.yaml beside the range. */
import { dirname } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import type { Challenge } from '../../model/definition/challenges-schema.ts';
import { checkChallengeStructure } from '../../model/definition/custom-goals.ts';
import { type Finding, toDiagnostics } from '../../model/definition/diagnostics.ts';
import { topMapping } from '../../model/definition/structure.ts';
import { validateChallenges } from '../../model/definition/validate.ts';
import { readYaml } from '../../model/definition/yaml-source.ts';
import { customGoalTypes, type LoadedRange, readDefinitionText } from './load.ts';

type Checked = Pick<ReturnType<typeof validateChallenges>, 'challenges' | 'issues'>;

function checkAlone(text: string, customTypes: string[]): Checked {
  const source = readYaml(text);
  const findings: Finding[] = [];
  const document = topMapping(source, findings);
  const challenges = document && checkChallengeStructure(document, customTypes, source, findings);
  return { challenges, issues: toDiagnostics(findings, source) };
}

/** Without a range, only the file's own structure is checked. */
export async function loadChallenges(file: string, loaded?: LoadedRange): Promise<Challenge[]> {
  const text = await readDefinitionText(file);
  const customTypes = await customGoalTypes(loaded?.folder ?? dirname(file));
  const { challenges = [], issues } = loaded
    ? validateChallenges(text, loaded.range, customTypes)
    : checkAlone(text, customTypes);
  const error = issues.find(({ severity }) => severity === 'error');
  if (!error) return challenges;
  const { line, col, code, message, hint } = error;
  throw new StudioError(
    'invalid-definition',
    `${file}:${line}:${col}: ${message} [${code}]`,
    hint,
    {
      details: { file, line, issues },
    },
  );
}

/** The range with that file's challenges in place of its own, or as it is when there is none. */
export async function withChallengesOf(
  file: string | undefined,
  loaded: LoadedRange,
): Promise<LoadedRange> {
  return file ? { ...loaded, challenges: await loadChallenges(file, loaded) } : loaded;
}
