import { StudioError } from '../../errors.ts';
import { toDiagnostics } from '../diagnostics.ts';
import { resolveRange, toYaml } from '../range-spec.ts';
import { isMapping, readYaml } from '../yaml-source.ts';
import { readCompose } from './compose.ts';
import { readContainerlab } from './containerlab.ts';
import { requireAtMost } from './size-limits.ts';
import { toRange } from './to-range.ts';
import { asMapping, type ImportWarning, Warnings } from './topology.ts';

export type { ImportWarning };

export interface ImportedRange {
  format: 'containerlab' | 'compose';
  name: string;
  /** The text of a valid range.yaml. */
  yaml: string;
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

/** Turns a containerlab or Compose file, told apart by content, into a range. It reads no other file. */
export function importTopology(text: string, fileName: string): ImportedRange {
  const source = readYaml(text, { keepText: true });
  const [fault] = toDiagnostics(source.findings, source);
  if (fault) {
    const { code, line, col, message } = fault;
    const hint = /^[ \t]*\{\{/m.test(text)
      ? 'This looks like a template: import what it renders to.'
      : fault.hint;
    throw new StudioError(code, `${fileName}:${line}:${col}: ${message}`, hint, {
      details: { file: fileName, line },
    });
  }
  const document = asMapping(source.value);
  const format = isMapping(document.topology) ? 'containerlab' : 'compose';
  const declared = format === 'compose' ? document.services : asMapping(document.topology).nodes;
  if (!isMapping(declared)) {
    const message = `${fileName} has neither "topology.nodes" (containerlab) nor "services" (Compose).`;
    const hint = document.range
      ? 'It is a range definition already: open it as it is.'
      : 'Give a .clab.yml or compose.yaml file.';
    throw new StudioError('import-format-unknown', message, hint);
  }
  requireAtMost('machines', Object.keys(declared).length);
  const warnings = new Warnings(source);
  const read = format === 'compose' ? readCompose : readContainerlab;
  const topology = read(document, nameFrom(fileName), warnings);
  if (topology.machines.length === 0) {
    throw new StudioError(
      'import-empty',
      `${fileName} declares no machine.`,
      'A range needs at least one.',
    );
  }
  requireAtMost('networks', topology.segments.length);
  requireAtMost('interfaces', topology.machines.flatMap(({ attachments }) => attachments).length);
  const origin = fileName.replace(/^.*[/\\]|[{}]/g, '');
  const spec = toRange(topology, `Imported from ${origin}.`, warnings);
  resolveRange(spec);
  return { format, name: spec.range.name, yaml: toYaml(spec), warnings: warnings.list() };
}
