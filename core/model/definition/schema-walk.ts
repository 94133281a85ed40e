import { z } from 'zod';
import { isMapping } from './yaml-source.ts';

/** The schema that applies to this value: past `optional` and `default`, and into a union's branch. */
export function schemaFor(schema: z.core.$ZodType, value: unknown): z.core.$ZodType {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'optional' || def.type === 'default') return schemaFor(def.innerType, value);
  if (def.type !== 'union' || !isMapping(value)) return schema;
  const key = schema instanceof z.ZodDiscriminatedUnion ? schema.def.discriminator : undefined;
  const fits = (option: z.core.$ZodType): boolean =>
    option instanceof z.ZodObject && (!key || option.shape[key].value === value[key]);
  return def.options.find(fits) ?? schema;
}

/** The schema of one key or item of a collection, or undefined for a key that it does not have. */
export function childSchema(
  schema: z.core.$ZodType,
  step: string | number,
): z.core.$ZodType | undefined {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === 'array') return def.element;
  if (def.type === 'record') return def.valueType;
  return def.type === 'object' && Object.hasOwn(def.shape, step) ? def.shape[step] : undefined;
}

/** A validated value without the keys that only repeat their default. */
export function withoutDefaults(schema: z.core.$ZodType, value: unknown): unknown {
  if (typeof value !== 'object') return value;
  const applied = schemaFor(schema, value);
  const trim = (step: string | number, item: unknown): unknown => {
    const child = childSchema(applied, step) as z.core.$ZodTypes;
    const { def } = child._zod;
    const isDefault =
      def.type === 'default' &&
      (typeof item === 'object' ? isEmpty(item) : item === def.defaultValue);
    return isDefault ? undefined : withoutDefaults(child, item);
  };
  if (Array.isArray(value)) return value.map((item, index) => trim(index, item));
  const entries = Object.entries(value ?? {}).map(([key, item]) => [key, trim(key, item)]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

function isEmpty(collection: object | null): boolean {
  return Object.keys(collection ?? {}).length === 0;
}
