import { readFile, stat } from 'node:fs/promises';
import type { Command } from '@commander-js/extra-typings';
import { decodeText } from '../../../core/definition/decode.ts';
import { StudioError } from '../../../core/errors.ts';
import { sealsFromBinding, sealsFromPairs } from '../../../core/evidence/anchors.ts';
import { LIMITS } from '../../../core/evidence/limits.ts';
import { passesStrictly } from '../../../core/evidence/report.ts';
import { verifyLocation } from '../../../core/evidence/verify-location.ts';
import { unlessMissing } from '../../../core/files.ts';
import { print, printJson } from '../output.ts';
import { verdictText } from '../verdict-text.ts';

async function pairsInBinding(file: string): Promise<string[]> {
  const found = await unlessMissing(stat(file));
  if (!found || found.isDirectory() || found.size > LIMITS.bindingBytes) {
    const message = `${file} is not a file of at most ${LIMITS.bindingBytes} bytes.`;
    throw new StudioError('invalid-anchor', message, 'Name the JSON that `down --json` printed.');
  }
  const seals = sealsFromBinding(decodeText(await readFile(file)).text);
  return Object.entries(seals).map((pair) => pair.join('='));
}

export function register(program: Command): void {
  program
    .command('evidence')
    .description('Work with the record of a run')
    .command('verify')
    .description('Check every hash of a record, and its seals against digests held elsewhere')
    .argument('<path>', "the record's folder")
    .option(
      '--expect-seal <writer=digest>',
      "a writer's seal digest; repeat for each writer",
      (pair, pairs: string[] = []) => [...pairs, pair],
    )
    .option('--binding <file>', 'take the digests from a binding, as `down --json` prints it')
    .option('--shallow', 'replay the chains without reading the chunks')
    .option('--strict', 'exit 0 only with four green badges and no problem')
    .option('--json', 'print the report as JSON')
    .action(async (path, { expectSeal = [], binding, shallow, strict, json }) => {
      const bound = binding === undefined ? [] : await pairsInBinding(binding);
      const expectSeals = sealsFromPairs([...bound, ...expectSeal]);
      const report = await verifyLocation(path, { expectSeals, shallow });
      const ok = strict ? passesStrictly(report) : report.ok;
      if (json) printJson({ ...report, ok });
      else print(verdictText(report, ok));
      if (!ok) process.exitCode = 1;
    });
}
