/** A guest's Dockerfile, read far enough to name its image, fetch its bases and place a failure. */
import { createHash } from 'node:crypto';
import type { Copy, From, Instruction } from 'dockerfile-ast';
import { type FileTree, treeDigest } from '../../base/file-tree.ts';
import { interpolate } from '../../model/import/interpolation.ts';
import { readDefinitionText } from '../../storage/range/load.ts';
import { CATALOG_REPOSITORY } from './catalog.ts';

export const DOCKERFILE_REPOSITORY = `${CATALOG_REPOSITORY}/dockerfile`;

export interface DockerfileSource {
  range: string;
  guest: string;
  context: string;
  file: string;
  target?: string;
  args?: Record<string, string>;
}

export interface DockerfileBuild {
  dockerfile: Dockerfile;
  /** A Docker network, or `none`. Omitted, the engine's usual way out. */
  network: string | undefined;
}

interface Step {
  keyword: string;
  line: number;
}

interface Stage {
  /** As the builder calls it: the name after `AS`, or else `stage-2`. */
  name: string;
  steps: Step[];
  /** The images and stages that it starts from or copies from. */
  uses: string[];
}

export interface Dockerfile extends DockerfileSource {
  /** Changes with the file, its arguments and all that it may copy. */
  tag: string;
  text: string;
  files: FileTree;
  stages: Stage[];
  /** The images that the target needs. */
  bases: string[];
}

function stagesOf(instructions: Instruction[], args: Map<string, string>): Stage[] {
  const stages: Stage[] = [];
  for (const instruction of instructions) {
    const keyword = instruction.getKeyword();
    const uses: (string | null | undefined)[] = [];
    if (keyword === 'FROM') {
      const from = instruction as From;
      const name = from.getBuildStage()?.toLowerCase() ?? `stage-${stages.length}`;
      stages.push({ name, steps: [], uses: [] });
      uses.push(from.getImage());
    } else if (keyword === 'COPY' || keyword === 'RUN') {
      for (const flag of (instruction as Copy).getFlags())
        uses.push(flag.getName() === 'from' ? flag.getValue() : flag.getOption('from')?.getValue());
    }
    stages.at(-1)?.steps.push({ keyword, line: instruction.getRange().start.line + 1 });
    for (const name of uses) if (name) stages.at(-1)?.uses.push(filledIn(name, args));
  }
  return stages;
}

/** What cannot be filled in is left for the builder to refuse, in its own words. */
function filledIn(text: string, args: Map<string, string>): string {
  try {
    return interpolate(text.replaceAll('"', ''), args);
  } catch {
    return text;
  }
}

/** A stage that the target does not need is never built, so its images are not fetched. */
function basesOf(stages: Stage[], target: string | undefined): string[] {
  const named = (name: string, among: Stage[]): Stage | undefined =>
    among.find((stage, index) => [stage.name, String(index)].includes(name.toLowerCase()));
  const needed = new Set([target ? named(target, stages) : stages.at(-1)]);
  const bases = new Set<string>();
  for (const stage of needed) {
    for (const name of stage?.uses ?? []) {
      const earlier = named(name, stages.slice(0, stages.indexOf(stage as Stage)));
      if (earlier) needed.add(earlier);
      else if (name !== 'scratch') bases.add(name);
    }
  }
  return [...bases];
}

export async function readDockerfile(source: DockerfileSource): Promise<Dockerfile> {
  const { range, context, file, target, args = {} } = source;
  const [{ DockerfileParser }, { listContext }] = await Promise.all([
    import('dockerfile-ast'),
    import('../../storage/range/build-context.ts'),
  ]);
  const text = await readDefinitionText(file);
  const parsed = DockerfileParser.parse(text);
  const values = new Map([['TARGETARCH', process.arch.replace('x64', 'amd64')]]);
  for (const property of parsed.getInitialARGs().flatMap((arg) => arg.getProperties())) {
    const [name, fallback] = [property.getName(), property.getValue()];
    const value = Object.hasOwn(args, name) ? args[name] : fallback && filledIn(fallback, values);
    if (typeof value === 'string') values.set(name, value);
  }
  const stages = stagesOf(parsed.getInstructions(), values);
  const frontends = parsed.getDirectives().filter((one) => one.getDirective() === 'syntax');
  const bases = [...frontends.map((one) => one.getValue()), ...basesOf(stages, target)];
  const files = await listContext(context, file);
  const key = createHash('sha256').update(
    JSON.stringify([text, target, args, await treeDigest(files)]),
  );
  const tag = `${DOCKERFILE_REPOSITORY}:${range}-${key.digest('hex').slice(0, 16)}`;
  return { ...source, tag, text, files, stages, bases };
}
