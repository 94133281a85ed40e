import type { Command } from '@commander-js/extra-typings';
import { print, printJson, progress } from '../../output/print.ts';
import { sealingFrom, showWithholding, withSealOptions } from '../seal-options.ts';
import { oneLine } from '../verdict-text.ts';

export function addSeal(evals: Command): void {
  const command = evals
    .command('seal')
    .description('make one signed file of an eval: its log, plan, records and receipts')
    .argument('<eval>', 'an id from `eval list`, or an Inspect log')
    .requiredOption('-o, --out <file>', 'the file to write');
  withSealOptions(command).action(async (given, { out, json, ...flags }) => {
    const { requireEval } = await import('../../../core/analysis/eval/open-eval.ts');
    const { sealEval } = await import('../../../core/eval/seal-eval.ts');
    // A wrong name fails before a password is asked for.
    await requireEval(given);
    const options = { output: out, ...(await sealingFrom(flags)) };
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
