import { basename } from 'node:path';
import { type Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { readProject, writeProject } from '../../../core/storage/workspace/import-project.ts';
import { print, printable, printJson, progress } from '../../output/print.ts';

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...earlier, [name]: value };
}

export function register(program: Command): void {
  program
    .command('import')
    .description('turn a Compose project or a containerlab topology into a range')
    .argument('<file>', 'a Compose file or a containerlab topology')
    .option('-o, --output <dir>', "the range's folder; omitted, range.yaml is printed")
    .option('--env <name=value>', "a value for one of a Compose file's variables", variable)
    .option('--profile <name>', 'a Compose profile to turn on', (name, earlier: string[] = []) => [
      ...earlier,
      name,
    ])
    .option(
      '--project-directory <dir>',
      "the folder that paths start from; omitted, the file's own",
    )
    .option('--start-on <service>', 'where the player starts; omitted, on a new attack box')
    .option('--json', 'print JSON')
    .action(async (source, { output, json, profile: profiles, ...options }) => {
      const imported = await readProject(source, { ...options, profiles });
      const { format, name, yaml, studio_yaml, guests, warnings } = imported;
      const file = output === undefined ? null : await writeProject(imported, output);
      if (json) {
        printJson({ format, name, file, yaml, studio_yaml, guests, warnings });
        return;
      }
      for (const { kind, file: where, line, path, message } of warnings) {
        progress(printable(`${kind.padEnd(9)}  ${basename(where)}:${line}  ${path}  ${message}`));
      }
      if (!file && studio_yaml)
        progress(
          'Commands, variables and files are not in range.yaml. Pass -o DIR to write them too.',
        );
      print(printable(file ? `✓ ${file}  ${warnings.length} warnings` : yaml.trimEnd()));
    });
}
