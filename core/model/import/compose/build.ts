import type { DockerfileBuild } from '../../definition/container-schema.ts';
import { quote } from '../../definition/diagnostics.ts';
import { asMapping } from '../../definition/yaml-source.ts';
import { slug } from '../naming.ts';
import { joinPath } from '../project.ts';
import type { Reading } from '../shared-settings.ts';
import { asText, mapValues, scalarText, textOf } from '../values.ts';
import type { Part } from './load.ts';

const USED_KEYS = [
  'context',
  'isRemote',
  'defaultContext',
  'dockerfile',
  'dockerfile_inline',
  'args',
  'target',
];
const ONLY_THE_CACHE = 'the image is the same, but may take longer to build';
const OMISSIONS = {
  risks: {
    ssh: "lend the build this machine's SSH keys",
    privileged: 'give the build control of the host',
    entitlements: 'give the build control of the host',
  },
  effects: {
    cache_from: ONLY_THE_CACHE,
    cache_to: ONLY_THE_CACHE,
    tags: 'the image is named after its content',
    network: "the build has the way out that the range's recipes have",
    secrets: 'a step that mounts one fails',
    additional_contexts: 'a step that copies from one fails',
  },
};

/** Undefined for a service with no build, or whose Dockerfile cannot be had. */
export function readBuild(
  name: string,
  { settings, variables }: Part,
  { project, warnings }: Reading,
): DockerfileBuild | undefined {
  if (!settings.build) return undefined;
  const build = asMapping(settings.build);
  const loc = ['services', name, 'build'];
  const unusable = (path: string, why: string): undefined => {
    warnings.add('dropped', loc, `Dropped build: ${quote(path)} ${why}.`);
    return undefined;
  };
  const written = textOf(build.context ?? build.defaultContext);
  if (build.isRemote) return unusable(written, 'is not a folder of the project. Clone it there');
  const context = project.find(written);
  if (typeof context === 'string' || !context.isFolder)
    return unusable(written, project.whyNot(context));
  const inline = asText(build.dockerfile_inline);
  const path = joinPath(context.path, asText(build.dockerfile) ?? 'Dockerfile');
  const usual = project.find(path);
  const found =
    usual === 'missing' && !build.dockerfile
      ? project.find(joinPath(context.path, 'dockerfile'))
      : usual;
  const file = inline || typeof found === 'string' || found.isFolder ? undefined : found.path;
  if (!inline && !file) return unusable(path, project.whyNot(found));
  const dockerfile = file
    ? project.carry({ kind: 'whole', path: file })
    : project.carry({
        kind: 'written',
        path: `../dockerfiles/${slug(name, 60, 'service')}.Dockerfile`,
        text: inline ?? '',
      });
  const ignored = project.find(`${file}.dockerignore`);
  if (typeof ignored !== 'string') project.carry({ kind: 'whole', path: ignored.path });
  warnings.dropRest(build, loc, USED_KEYS, OMISSIONS);
  const folder = project.carry({ kind: 'context', path: context.path, dockerfile: file });
  const args = mapValues(asMapping(build.args), (value, key) =>
    value === null ? variables.get(key) : scalarText(value),
  );
  return {
    context: folder,
    dockerfile: dockerfile === `${folder}/Dockerfile` ? undefined : dockerfile,
    target: asText(build.target),
    args: Object.keys(args).length > 0 ? args : undefined,
  };
}
