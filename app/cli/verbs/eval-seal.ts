import type { Command } from '@commander-js/extra-typings';
import { print, printJson, progress } from '../../output/print.ts';
import { oneLine } from '../verdict-text.ts';

export function addSeal(evals: Command): void {
  evals
    .command('seal')
    .description('make one signed file of an eval: its log, plan, records and receipts')
    .argument('<eval>', 'an id from `eval list`, or an Inspect log')
    .requiredOption('-o, --out <file>', 'the file to write')
    .option('--key <name|file>', 'one of your keys, or a cosign or PEM key file')
    .option('--json', 'print JSON')
    .action(async (given, { out, key, json }) => {
      const { requireEval } = await import('../../../core/analysis/eval/open-eval.ts');
      const { sealEval } = await import('../../../core/eval/seal-eval.ts');
      const { signingKey } = await import('../signing-key.ts');
      // A wrong name fails before a password is asked for.
      await requireEval(given);
      const options = { output: out, key: await signingKey(key) };
      // Cancelled rather than killed, it removes its unfinished copy.
      const stop = new AbortController();
      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
      const sealed = await sealEval(given, { ...options, signal: stop.signal });
      if (json) return printJson(sealed);
      progress(oneLine(sealed.sentence));
      progress(`Sealed with key ${sealed.signer.slice(0, 12)}.`);
      print(sealed.file);
    });
}
