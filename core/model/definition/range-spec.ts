import { Document, isCollection, isMap, isScalar, type Node, Scalar, visit } from 'yaml';
import { StudioError } from '../../base/errors.ts';
import type { Range, RangeSpec } from './schema.ts';
import { validateRange } from './validate.ts';

export type { Range, RangeSpec };

const LONGEST_INLINE = 72;

/** Whether a mapping or list of plain values is short enough to read well on one line. */
function fitsOneLine(node: Node): boolean {
  const values = isCollection(node)
    ? node.items.map((item) => (isMap(node) ? (item as { value: unknown }).value : item))
    : [];
  const text = JSON.stringify(node);
  return values.every(isScalar) && text.length <= LONGEST_INLINE && !text.includes('\\n');
}

/** Writes a definition so that YAML 1.1 and 1.2 readers both get back exactly these values. */
export function toYaml(spec: RangeSpec): string {
  return portableYaml(spec);
}

export function portableYaml(data: object): string {
  const document = new Document(data, {
    schema: 'core',
    compat: 'yaml-1.1',
    aliasDuplicateObjects: false,
  });
  visit(document, {
    Collection(_, node, ancestors): void {
      // A top-level section has the document, the root mapping and its pair above it.
      if (ancestors.length > 3 && fitsOneLine(node)) node.flow = true;
    },
    Scalar(_, node): void {
      // Readers disagree over these in a plain scalar, and the library leaves them bare.
      if (typeof node.value !== 'string' || node.value.includes('\n')) return;
      if (/^(=|<<)$|[?\t]|:\S/.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0 }).replace(/\n(?=[a-z_]+:)/g, '\n\n');
}

/** Validates a definition made in code, and gives it as `planRange` takes it. */
export function resolveRange(spec: RangeSpec): Range {
  const { range, issues } = validateRange(toYaml(spec));
  if (range) return range;
  const errors = issues.filter(({ severity }) => severity === 'error');
  const message = errors
    .map((issue) => `${issue.path}: ${issue.message} [${issue.code}]`)
    .join('\n');
  throw new StudioError('invalid-definition', message, errors[0]?.hint ?? '', {
    details: { issues },
  });
}

/** Types a definition as it is written, and throws `invalid-definition` unless it is valid. */
export function defineRange(spec: RangeSpec): RangeSpec {
  resolveRange(spec);
  return spec;
}
