import { type Diagnostic, toDiagnostics } from '../../model/definition/diagnostics.ts';
import { readYaml } from '../../model/definition/yaml-source.ts';
import { goalsOf } from '../../model/edit/challenge-operations.ts';
import { outlineOfText } from '../../model/edit/operation.ts';
import { checkPath, pathFindings } from '../../model/path/check-path.ts';
import { planRange } from '../../model/plan/plan.ts';
import { planProblems } from '../../model/plan/realizable.ts';
import { type LoadedRange, readDefinitionText } from './load.ts';
import { stepLibrary } from './steps.ts';

/** The broken steps and the shortcuts of a range's path, as warnings about range.studio.yaml. */
export async function pathWarnings(loaded: LoadedRange): Promise<Diagnostic[]> {
  const { folder, text, range, studio, challenges } = loaded;
  if (!studio.path || planProblems(range).length > 0) return [];
  const steps = checkPath(studio.path, {
    outline: outlineOfText(text),
    plan: planRange(range, { containers: studio.containers }),
    goals: goalsOf({ challenges }),
    library: (await stepLibrary(folder)).steps,
  });
  const source = readYaml(await readDefinitionText(loaded.inStudioFile([]).file));
  return toDiagnostics(pathFindings(steps), source);
}
