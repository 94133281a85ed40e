import { Argument, type Command } from '@commander-js/extra-typings';
import {
  challengesJsonSchema,
  collectorsJsonSchema,
  rangeJsonSchema,
  studioJsonSchema,
} from '../../../core/model/definition/json-schema.ts';
import { printJson } from '../../output/print.ts';

const SCHEMAS = {
  range: rangeJsonSchema,
  challenges: challengesJsonSchema,
  collectors: collectorsJsonSchema,
  studio: studioJsonSchema,
};

export function register(program: Command): void {
  const kinds = Object.keys(SCHEMAS) as (keyof typeof SCHEMAS)[];
  program
    .command('schema')
    .description('print the JSON Schema of range.yaml, or of a file beside it')
    .addArgument(new Argument('[file]', 'which file').choices(kinds).default('range' as const))
    .option('--json', 'accepted for uniformity: the output is always JSON')
    .action((kind) => printJson(SCHEMAS[kind]()));
}
