import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { importTopology } from '../../../core/definition/import/import-topology.ts';
import { findYaml, readDefinitionText } from '../../../core/definition/load.ts';
import { errnoOf, StudioError } from '../../../core/errors.ts';
import { print, printable, printJson, progress } from '../output.ts';

async function writeDefinition(folder: string, yaml: string): Promise<string> {
  const file = resolve(join(folder, 'range.yaml'));
  const hint = 'Choose a new or empty folder with -o.';
  const existing = await findYaml(folder, 'range');
  if (existing) throw new StudioError('output-exists', `${existing} exists already.`, hint);
  try {
    await mkdir(folder, { recursive: true });
    await writeFile(file, yaml, { flag: 'wx' });
  } catch (error) {
    if (errnoOf(error) !== 'EEXIST' && errnoOf(error) !== 'ENOTDIR') throw error;
    throw new StudioError('output-exists', `Something is in the way of ${file}.`, hint);
  }
  return file;
}

export function register(program: Command): void {
  program
    .command('import')
    .description('turn a containerlab or Compose file into a range.yaml')
    .argument('<file>', 'a containerlab topology or a Compose file')
    .option('-o, --output <dir>', 'the folder to write range.yaml in; omitted, it is printed')
    .option('--json', 'print JSON')
    .action(async (source, { output, json }) => {
      const text = await readDefinitionText(source);
      const { format, name, yaml, warnings } = importTopology(text, resolve(source));
      const file = output === undefined ? null : await writeDefinition(output, yaml);
      if (json) {
        printJson({ format, name, file, yaml, warnings });
        return;
      }
      for (const { kind, line, path, message } of warnings) {
        progress(printable(`${kind.padEnd(9)}  line ${line}  ${path}  ${message}`));
      }
      print(printable(file ? `✓ ${file}  ${warnings.length} warnings` : yaml.trimEnd()));
    });
}
