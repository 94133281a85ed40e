import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import {
  challengesJsonSchema,
  rangeJsonSchema,
  studioJsonSchema,
} from '../../../core/model/definition/json-schema.ts';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { GOAL_TYPES } from '../../../core/model/edit/challenge-operations.ts';
import type { Key } from '../../../core/model/edit/change.ts';
import { roleOf } from '../state/form-file.ts';

/** As much of JSON Schema as a range's files use. */
export interface Schema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  enum?: string[];
  minimum?: number;
  minItems?: number;
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | false;
}

const ROOTS = {
  range: rangeJsonSchema() as Schema,
  challenges: challengesJsonSchema() as Schema,
  studio: studioJsonSchema() as Schema,
};

/** The mapping among a union's choices, such as `{allow: …}` beside `none` and `open`. */
export function mappingOf(schema: Schema): Schema | undefined {
  return [schema, ...(schema.anyOf ?? [])].find(({ type }) => type === 'object');
}

export function choicesOf(schema: Schema): string[] | undefined {
  return [schema, ...(schema.anyOf ?? [])].find((choice) => choice.enum)?.enum;
}

/** A goal's keys depend on its type, which is looked up in `written`. */
export function schemaAt(loc: Loc, written?: unknown): Schema {
  return loc.reduce((schema: Schema, key, depth): Schema => {
    if (typeof key === 'number' && loc[depth - 1] === 'goals')
      return GOAL_TYPES.get(valueAt(written, [...loc.slice(0, depth + 1), 'type']) as string) ?? {};
    if (typeof key === 'number') return schema.items ?? {};
    const { properties, additionalProperties } = mappingOf(schema) ?? {};
    return (properties ? properties[key] : additionalProperties) || {};
  }, ROOTS[roleOf(loc)]);
}

const STARTING_VALUES: Record<Key, unknown> = {
  name: 'new',
  id: 'new',
  path: '/root/new',
  script: 'new.sh',
  memory_mb: 1024,
  tcp: 22,
  context: '.',
  target: '/mnt/new',
  soft: 1024,
  hard: 1024,
};

const COMMAND_KEYS = new Set<unknown>(['entrypoint', 'command', 'test']);

/** Whether a list is a program with its arguments. */
export function isCommand(schema: Schema, key: Key): boolean {
  return schema.type === 'array' && COMMAND_KEYS.has(key);
}

/** The least value of a schema: its required keys, and nothing more. */
export function startingValue(schema: Schema, key: Key): unknown {
  const mapping = mappingOf(schema);
  if (mapping) {
    const entries = (mapping.required ?? []).map((name) => [
      name,
      startingValue(mapping.properties?.[name] ?? {}, name),
    ]);
    return Object.fromEntries(entries);
  }
  if (isCommand(schema, key)) return ['true'];
  if (schema.type === 'array')
    return Array.from({ length: schema.minItems ?? 0 }, () => startingValue(schema.items ?? {}, 0));
  if (schema.type === 'boolean') return true;
  return (
    schema.enum?.[0] ??
    STARTING_VALUES[key] ??
    (schema.type === 'integer' ? (schema.minimum ?? 1) : '')
  );
}

/** What was typed, as the type that its key takes. Text that does not fit is left for the validator. */
export function typedValue(schema: Schema, text: string): unknown {
  const types = [schema, ...(schema.anyOf ?? [])].flatMap(({ type }) => type ?? []);
  if (types.includes('integer') && /^(0|-?[1-9]\d{0,14})$/.test(text)) return Number(text);
  if (types.includes('number') && /^-?\d{0,15}\.?\d{1,6}$/.test(text)) return Number(text);
  if (types.includes('boolean') && /^(true|false)$/.test(text)) return text === 'true';
  return text;
}
