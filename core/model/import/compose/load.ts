/**
 * Reads a Compose project into one model, as `docker compose config` does: `.env`, the override
 * file, `include` and `extends`. The other files here turn that model into machines and networks.
 */

import { type Loc, quote } from '../../definition/diagnostics.ts';
import { asMapping, isMapping, type Mapping, valueAt } from '../../definition/yaml-source.ts';
import { joinPath, type Project } from '../project.ts';
import { inheritanceCounter } from '../size-limits.ts';
import { asList, asText, asTexts, textOf } from '../values.ts';
import {
  type Place,
  readSourceFile,
  refusal,
  type SourceFile,
  type Warnings,
} from '../warnings.ts';
import { type ComposeFile, readDocument } from './document.ts';
import { longForms, longResource } from './long-forms.ts';
import { merged, without } from './merge.ts';

const SECTIONS = ['services', 'networks', 'volumes', 'secrets', 'configs'] as const;
type Section = (typeof SECTIONS)[number];

/** A service, network, volume, secret or config. */
export interface Part {
  settings: Mapping;
  /** Where it is written, the last word last. */
  places: Place[];
  /** Those of the project that declares it. */
  variables: Map<string, string>;
}

export type Model = Record<Section, Map<string, Part>> & { name: string };

export interface LoadOptions {
  project: Project;
  warnings: Warnings;
  /** Given on the command line. They outrank `.env`. */
  env: Record<string, string>;
}

const MAX_DEPTH = 32;

/** Where a key of a part was last written. */
function placeIn({ places }: Part, loc: Loc): Place {
  const has = ({ file, loc: own }: Place): boolean =>
    Object.hasOwn(asMapping(valueAt(file.source.value, own)), loc[0] ?? '');
  const { file, loc: own } = places.findLast(has) ?? (places.at(-1) as Place);
  return { file, loc: [...own, ...loc] };
}

class Loader {
  readonly #options: LoadOptions;
  readonly #inherit = inheritanceCounter();
  readonly #extended = new Map<string, ComposeFile>();

  constructor(options: LoadOptions) {
    this.#options = options;
  }

  /** Reads files that make up one project into `model`, each over those before it. */
  read(model: Model, files: SourceFile[], scope: Scope): void {
    for (const written of files) {
      const file = readDocument(written, scope.variables, this.#options.warnings);
      for (const key of Object.keys(file.data)) {
        if ([...SECTIONS, 'name', 'version', 'include'].includes(key) || key.startsWith('x-'))
          continue;
        const message = `Dropped ${key}: a range has nothing like it.`;
        this.#options.warnings.add('dropped', { file, loc: [key] }, message);
      }
      asList(file.data.include).forEach((entry, index) => {
        this.#include(model, entry, { file, loc: ['include', index] }, scope);
      });
      for (const section of SECTIONS) this.#readSection(model[section], section, file, scope);
    }
  }

  #readSection(parts: Map<string, Part>, section: Section, file: ComposeFile, scope: Scope): void {
    for (const [top, name] of file.resets.filter((loc) => loc.length <= 2)) {
      if (top === section) name === undefined ? parts.clear() : parts.delete(String(name));
    }
    for (const [name, written] of Object.entries(asMapping(file.data[section]))) {
      const loc = [section, name];
      const part =
        section === 'services'
          ? this.#service(file, name, scope, [])
          : {
              ...scope,
              settings: longResource(asMapping(written), scope.folder),
              places: [{ file, loc }],
            };
      parts.set(name, over(parts.get(name), part, file, loc));
    }
  }

  #service(file: ComposeFile, name: string, scope: Scope, followed: string[]): Part {
    const place = { file, loc: ['services', name] };
    const { extends: link, ...written } = asMapping(asMapping(file.data.services)[name]);
    const settings = longForms(written, place, scope.folder);
    const own = { settings, places: [place], variables: scope.variables };
    if (!link) return own;
    const at = { file, loc: [...place.loc, 'extends'] };
    const base = textOf(asMapping(link).service ?? link);
    const path =
      asText(asMapping(link).file) && joinPath(scope.folder, textOf(asMapping(link).file));
    const home = path ? this.#extendedFile(path, at, scope) : file;
    const key = `${home.name} ${base}`;
    if (followed.includes(key) || followed.length > MAX_DEPTH)
      throw refusal(
        at,
        'import-cycle',
        `${quote(name)} extends itself, or more than ${MAX_DEPTH} others.`,
        'Remove one "extends".',
      );
    if (!Object.hasOwn(asMapping(home.data.services), base))
      throw refusal(
        at,
        'import-service-unknown',
        `There is no service ${quote(base)} to extend.`,
        'Correct its name.',
      );
    const folder = path ? joinPath(path, '..') : scope.folder;
    const inherited = this.#service(home, base, { ...scope, folder }, [...followed, key]);
    this.#inherit(asMapping(asMapping(home.data.services)[base]));
    return over(inherited, own, file, place.loc);
  }

  #extendedFile(path: string, at: Place, { variables }: Scope): ComposeFile {
    const key = JSON.stringify([path, at.file.name]);
    const { project, warnings } = this.#options;
    const file =
      this.#extended.get(key) ??
      readDocument(readSourceFile(project.require(path, at)), variables, warnings);
    this.#extended.set(key, file);
    return file;
  }

  #include(model: Model, entry: unknown, at: Place, outer: Scope): void {
    const { project } = this.#options;
    const long = isMapping(entry) ? entry : { path: entry };
    const from = (value: unknown): string[] =>
      asTexts(value).map((path) => joinPath(outer.folder, path));
    const paths = from(long.path);
    if (outer.depth > MAX_DEPTH)
      throw refusal(
        at,
        'import-cycle',
        `Files include each other in a circle, or more than ${MAX_DEPTH} deep.`,
        'Remove one "include".',
      );
    const [folder = joinPath(paths[0] ?? '', '..')] = from(long.project_directory);
    const envFiles = long.env_file
      ? from(long.env_file).map((path) => project.require(path, at))
      : [project.read(joinPath(folder, '.env')) ?? []].flat();
    const own = envFiles.flatMap((file) => [...project.variablesIn(file, outer.variables)]);
    const variables = new Map([...own, ...outer.variables]);
    const files = paths.map((path) => readSourceFile(project.require(path, at)));
    this.read(model, files, { folder, variables, depth: outer.depth + 1 });
  }
}

/** What the files of one project share. An included project has its own. */
interface Scope {
  folder: string;
  variables: Map<string, string>;
  depth: number;
}

function over(base: Part | undefined, part: Part, file: ComposeFile, loc: Loc): Part {
  if (!base) return part;
  const kept = file.resets
    .filter((reset) => reset.length > 2 && reset[0] === loc[0] && reset[1] === loc[1])
    .reduce((settings, reset) => without(settings, reset.slice(2)), base.settings);
  const settings = merged(kept, part.settings);
  return { settings, places: [...base.places, ...part.places], variables: part.variables };
}

/**
 * A file with one of the usual names stands for the project: the files that `COMPOSE_FILE` lists,
 * or else itself and `compose.override.yaml`.
 */
function filesOf(main: SourceFile, variables: Map<string, string>, project: Project): SourceFile[] {
  if (!/(^|[/\\])(docker-)?compose\.ya?ml$/.test(main.name)) return [main];
  const listed = variables.get('COMPOSE_FILE');
  if (listed) {
    // Windows separates them with semicolons.
    const paths = listed.split(variables.get('COMPOSE_PATH_SEPARATOR') || /[:;]/);
    const at = { file: main, loc: [] };
    return paths.map((path) => readSourceFile(project.require(joinPath('.', path), at)));
  }
  for (const stem of ['compose', 'docker-compose']) {
    const file = project.read(`${stem}.override.yml`) ?? project.read(`${stem}.override.yaml`);
    if (file) return [main, readSourceFile(file)];
  }
  return [main];
}

export function loadModel(
  file: SourceFile,
  fallbackName: string,
  options: LoadOptions,
): { model: Model; variables: Map<string, string> } {
  const { project, warnings } = options;
  // `${PWD}/conf` is a common way to say `./conf`.
  const given = new Map(Object.entries({ PWD: '.', ...options.env }));
  const dotEnv = project.read('.env');
  const variables = new Map([...(dotEnv ? project.variablesIn(dotEnv, given) : []), ...given]);
  const files = filesOf(file, variables, project);
  const names = files.flatMap((one) => {
    const source = { ...one.source, value: { name: asMapping(one.source.value).name } };
    return asText(readDocument({ ...one, source }, variables, warnings).data.name) ?? [];
  });
  const name = variables.get('COMPOSE_PROJECT_NAME') || (names.at(-1) ?? fallbackName);
  variables.set('COMPOSE_PROJECT_NAME', name.toLowerCase().replace(/[^\w-]|^[_-]+/g, ''));
  const sections = SECTIONS.map((section) => [section, new Map()]);
  const model: Model = { name, ...Object.fromEntries(sections) };
  new Loader(options).read(model, files, { folder: '.', variables, depth: 0 });
  warnings.locate = ([section, part, ...rest]) => {
    const found =
      SECTIONS.includes(section as Section) && model[section as Section].get(String(part));
    return found ? placeIn(found, rest) : { file, loc: [section ?? [], part ?? [], rest].flat() };
  };
  return { model, variables };
}
