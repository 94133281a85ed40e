import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Command } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import { unlessMissing } from '../../../core/base/files.ts';
import { builtPath } from '../../../core/base/installation.ts';
import { sha256 } from '../../../core/base/sha256.ts';
import { print, printJson, progress } from '../../output/print.ts';
import { requireReplaceable } from '../output-guard.ts';

export function register(program: Command): void {
  program
    .command('verifier')
    .description(
      'write the one-file page that verifies evidence in a browser, and print its digest',
    )
    .option('-o, --out <file>', 'the file to write', 'verifier.html')
    .option('--json', 'print JSON')
    .action(async ({ out, json }) => {
      const page = await unlessMissing(readFile(builtPath('verifier.html')));
      if (!page)
        throw new StudioError('file-not-found', 'The page is not built.', 'Run `npm run build`.');
      const file = resolve(out);
      await requireReplaceable(file, /<title>Range Studio verifier</);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, page);
      if (json) return printJson({ file, sha256: sha256(page), bytes: page.length });
      print(`${sha256(page)}  ${out}`);
      progress('Send the digest by another route than the page.');
    });
}
