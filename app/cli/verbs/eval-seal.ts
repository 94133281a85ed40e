import type { Command } from '@commander-js/extra-typings';
import { print, printJson, progress } from '../../output/print.ts';
import {
  showWithholding,
  withholdFileOption,
  withholdRequest,
  withholdStreamOption,
  withholdTimeOption,
} from '../seal-options.ts';
import { oneLine } from '../verdict-text.ts';

export function addSeal(evals: Command): void {
  evals
    .command('seal')
    .description('make one signed file of an eval: its log, plan, records and receipts')
    .argument('<eval>', 'an id from `eval list`, or an Inspect log')
    .requiredOption('-o, --out <file>', 'the file to write')
    .option('--key <name|file>', 'one of your keys, or a cosign or PEM key file')
    .addOption(withholdFileOption)
    .addOption(withholdStreamOption)
    .addOption(withholdTimeOption)
    .option('--timestamp <url>', 'have this RFC 3161 authority stamp it; only a digest is sent')
    .option('--json', 'print JSON')
    .action(async (given, { out, key, json, timestamp, ...flags }) => {
      const { requireEval } = await import('../../../core/analysis/eval/open-eval.ts');
      const { sealEval } = await import('../../../core/eval/seal-eval.ts');
      const { signingKey } = await import('../signing-key.ts');
      // A wrong name fails before a password is asked for.
      await requireEval(given);
      const withhold = await withholdRequest(flags);
      const options = { output: out, withhold, timestamp, key: await signingKey(key) };
      // Cancelled rather than killed, it removes its unfinished copy.
      const stop = new AbortController();
      for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
      const sealed = await sealEval(given, { ...options, signal: stop.signal });
      if (json) return printJson(sealed);
      showWithholding(sealed.withholding);
      progress(oneLine(sealed.sentence));
      progress(`Sealed with key ${sealed.signer.slice(0, 12)}.`);
      print(sealed.file);
    });
}
