import type { Command } from '@commander-js/extra-typings';
import { readRecord, requireNewFile } from '../read-recording.ts';

export function register(program: Command): void {
  program
    .command('timeline')
    .description("write all of a record's events as JSON Lines, which Timesketch imports")
    .argument('<record>', "a record's folder, archive or vault")
    .requiredOption('-o, --output <file>', 'a new file, such as run.jsonl')
    .action(async (path, { output }) => {
      await requireNewFile(output);
      await (await readRecord(path)).save({ request: { format: 'timeline' }, path: output });
    });
}
