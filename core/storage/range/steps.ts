import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { StudioError } from '../../base/errors.ts';
import { isInside, listFolder, unlessMissing } from '../../base/files.ts';
import { shippedPath } from '../../base/installation.ts';
import { type Finding, toDiagnostics } from '../../model/definition/diagnostics.ts';
import { checkStructure, topMapping } from '../../model/definition/structure.ts';
import { readYaml } from '../../model/definition/yaml-source.ts';
import { type Step, stepSchema } from '../../model/path/step.ts';
import { readDefinitionText } from './load.ts';

const MOST_OWN_STEPS = 200;

export interface StepLibrary {
  steps: Step[];
  /** One for each of the range's own steps that cannot be used. */
  failures: StudioError[];
}

/** As written, less those that were left blank. */
const listsIn = (written: unknown): object =>
  Object.fromEntries(Object.entries(written ?? {}).filter(([, list]) => list !== null));

/** A script is copied into the range's checks, so no link may bring one in from outside `root`. */
async function readStep(root: string, parent: string, name: string): Promise<Step> {
  const folder = join(parent, name);
  const file = join(folder, 'step.yaml');
  const invalid = (problem: string, hint: string, line = 1): StudioError =>
    new StudioError('step-invalid', `The step "${name}" ${problem}`, hint, {
      details: { file, line },
    });
  if (!/^[a-z0-9][a-z0-9-]*$/.test(name))
    throw invalid(
      'has a name that cannot be used.',
      'Name its folder with lowercase letters, digits and "-".',
    );
  async function read(one: string): Promise<string> {
    const real = await unlessMissing(realpath(join(folder, one)));
    if (real && !isInside(await realpath(root), real))
      throw invalid(
        `has a ${one} that leads out of the range's folder.`,
        'Put the file itself there.',
      );
    return (await readDefinitionText(join(folder, one))).replace(/\r\n?/g, '\n');
  }
  const source = readYaml(await read('step.yaml'));
  const findings: Finding[] = [];
  const document = topMapping(source, findings);
  const step = document && checkStructure(stepSchema, document, source, findings);
  if (!document || !step) {
    const [issue] = toDiagnostics(findings, source);
    throw invalid(`has a bad step.yaml: ${issue?.message}`, issue?.hint ?? '', issue?.line);
  }
  const files = await listFolder(folder);
  if (!files.includes('solve.sh'))
    throw invalid('has no solve.sh.', 'Write the commands that take the step.');
  const [host, domain] = [listsIn(document.host), listsIn(document.domain)];
  const plant = files.includes('plant.sh') ? await read('plant.sh') : undefined;
  return { ...step, name, host, domain, solve: await read('solve.sh'), plant };
}

async function stepNames(parent: string): Promise<string[]> {
  const names: string[] = [];
  for (const name of await listFolder(parent))
    if ((await listFolder(join(parent, name))).includes('step.yaml')) names.push(name);
  return names;
}

let shipped: Promise<Step[]> | undefined;

export function shippedSteps(): Promise<Step[]> {
  const parent = shippedPath('recipes', 'steps');
  shipped ??= stepNames(parent).then((names) =>
    Promise.all(names.map((name) => readStep(parent, parent, name))),
  );
  return shipped;
}

/** The steps in `steps/` beside a range, then the shipped ones of other names. */
export async function stepLibrary(rangeFolder: string): Promise<StepLibrary> {
  const parent = join(rangeFolder, 'steps');
  const names = await stepNames(parent);
  const library: StepLibrary = { steps: [], failures: [] };
  if (names.length > MOST_OWN_STEPS) {
    const message = `A range may have ${MOST_OWN_STEPS} steps of its own, so those from "${names[MOST_OWN_STEPS]}" on are left out.`;
    library.failures.push(new StudioError('step-invalid', message, `Remove some from ${parent}.`));
  }
  for (const name of names.slice(0, MOST_OWN_STEPS)) {
    try {
      library.steps.push(await readStep(rangeFolder, parent, name));
    } catch (error) {
      if (!(error instanceof StudioError)) throw error;
      library.failures.push(error);
    }
  }
  library.steps.push(...(await shippedSteps()).filter(({ name }) => !names.includes(name)));
  return library;
}
