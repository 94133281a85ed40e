/**
 * Imports another tool's project. A reader (compose/, containerlab.ts) makes a neutral topology,
 * and to-range.ts writes that as a range. Whatever is not carried over becomes a warning.
 */
import type { ErrorCode } from '../../base/error-codes.ts';
import { StudioError } from '../../base/errors.ts';
import { portableYaml, resolveRange, toYaml } from '../definition/range-spec.ts';
import type { Range } from '../definition/schema.ts';
import { parseStudioFile } from '../definition/studio-file.ts';
import { asMapping, isMapping } from '../definition/yaml-source.ts';
import { readCompose } from './compose/compose.ts';
import { readContainerlab } from './containerlab.ts';
import { withVariables } from './containerlab-variables.ts';
import { type CarriedFile, Project, type ProjectFiles } from './project.ts';
import { warnOfSeparateCopies } from './separate-copies.ts';
import { requireAtMost } from './size-limits.ts';
import { toRange } from './to-range.ts';
import { type ImportWarning, readSourceFile, Warnings } from './warnings.ts';

export interface ImportOptions {
  /** The project's folder. Without it, whatever the file names there is left out, with a warning. */
  files?: ProjectFiles;
  /** Values for the file's variables. They outrank `.env`. */
  env?: Record<string, string>;
  /** Omitted, those of COMPOSE_PROFILES. */
  profiles?: string[];
  /** The service or node that the player starts on, in place of an attack box. */
  startOn?: string;
  /** For a project that does not name itself. Omitted, it is named after its file or folder. */
  name?: string;
}

export interface ImportedRange {
  format: 'containerlab' | 'compose';
  name: string;
  /** The text of a valid range.yaml. */
  yaml: string;
  /** The text of its range.studio.yaml, or null when it needs none. */
  studio_yaml: string | null;
  /** The guest that each service or node became. */
  guests: Record<string, string>;
  /** What the range's folder needs a copy of. */
  files: CarriedFile[];
  /** Whether it names a file that its folder does not have. */
  lacks_files: boolean;
  profiles: { all: string[]; on: string[] };
  warnings: ImportWarning[];
}

/** `shop/compose.yaml` is named after its folder, and `shop.clab.yml` after itself. */
function nameFrom(fileName: string): string {
  const [file = '', folder = ''] = fileName.split(/[/\\]/).reverse();
  const stem = file
    .replace(/\.(ya?ml|json)$/i, '')
    .replace(/(^|[.-])(clab|(docker-)?compose)$/i, '');
  return stem || folder;
}

function studioYaml(containers: object, range: Range, fileName: string): string | null {
  if (Object.keys(containers).length === 0) return null;
  const text = portableYaml({ version: 1, containers });
  const fault = parseStudioFile(text, range).issues.find(({ severity }) => severity === 'error');
  if (fault)
    throw new StudioError(fault.code as ErrorCode, `${fileName}: ${fault.message}`, fault.hint);
  return text;
}

/** Turns a containerlab or Compose file, told apart by content, into a range. It writes nothing. */
export function importTopology(
  text: string,
  fileName: string,
  options: ImportOptions = {},
): ImportedRange {
  const { env = {}, profiles, startOn, name = nameFrom(fileName) } = options;
  const file = readSourceFile({ text, name: fileName });
  const document = asMapping(file.source.value);
  const format = isMapping(document.topology) ? 'containerlab' : 'compose';
  const declared = format === 'compose' ? document.services : asMapping(document.topology).nodes;
  if (!isMapping(declared) && !(format === 'compose' && document.include)) {
    const message = `${fileName} has neither "topology.nodes" (containerlab) nor "services" (Compose).`;
    const hint = document.range
      ? 'It is a range definition already: open it as it is.'
      : 'Give a .clab.yml or compose.yaml file.';
    throw new StudioError('import-format-unknown', message, hint);
  }
  requireAtMost('machines', Object.keys(asMapping(declared)).length);
  const [warnings, project] = [new Warnings(file), new Project(options.files)];
  const topology =
    format === 'compose'
      ? readCompose(file, name, { project, warnings, env, profiles })
      : readContainerlab(withVariables(document, env), name, { project, warnings });
  if (topology.machines.length === 0) {
    throw new StudioError(
      'import-empty',
      `${fileName} declares no machine.`,
      'A range needs at least one.',
    );
  }
  requireAtMost('networks', topology.segments.length);
  requireAtMost('interfaces', topology.machines.flatMap(({ attachments }) => attachments).length);
  warnOfSeparateCopies(topology.machines, { project, warnings });
  const origin = fileName.replace(/^.*[/\\]|[{}]/g, '');
  const description = `Imported from ${origin}.`;
  const { spec, containers, guests } = toRange(topology, { description, startOn }, warnings);
  return {
    format,
    name: spec.range.name,
    yaml: toYaml(spec),
    studio_yaml: studioYaml(containers, resolveRange(spec), fileName),
    guests,
    files: project.carried(),
    lacks_files: project.lacksFiles,
    profiles: topology.profiles ?? { all: [], on: [] },
    warnings: warnings.list(),
  };
}
