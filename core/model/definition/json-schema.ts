import { z } from 'zod';
import { challengesSchema } from './challenges-schema.ts';
import { collectorsSchema } from './collectors.ts';
import { rangeSchema } from './schema.ts';
import { studioFileSchema } from './studio-file.ts';

export type JsonSchema = z.core.JSONSchema.BaseSchema;

function jsonSchemaOf(schema: z.ZodType, title: string): JsonSchema {
  const generated = z.toJSONSchema(schema, {
    io: 'input',
    override({ jsonSchema }): void {
      // These bounds are JavaScript's, not the language's.
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return { title, ...generated };
}

export const rangeJsonSchema = (): JsonSchema => jsonSchemaOf(rangeSchema, 'range.yaml');

export const challengesJsonSchema = (): JsonSchema =>
  jsonSchemaOf(challengesSchema, 'challenges.yaml');

export const collectorsJsonSchema = (): JsonSchema =>
  jsonSchemaOf(collectorsSchema, 'collectors.yaml');

export const studioJsonSchema = (): JsonSchema =>
  jsonSchemaOf(studioFileSchema, 'range.studio.yaml');
