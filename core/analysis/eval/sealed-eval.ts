/** A sealed eval, unpacked until it is closed. Its records are looked for nowhere else. */
import { join } from 'node:path';
import { baseName } from '../../format/source.ts';
import { alteredReport } from '../../verify/eval/check-eval.ts';
import { readEvalLog } from '../review/eval-log/eval-log.ts';
import {
  type OpenedSeal,
  openSealedEval,
  type SealedOptions,
} from '../review/sealed-eval/open-sealed.ts';
import { contentsIn, type EvalSource, notAnEval } from './eval-contents.ts';

export function sealedEval(file: string, options: SealedOptions): EvalSource {
  let opened: OpenedSeal | undefined;
  return {
    name: null,
    skim: async () => undefined,
    stamp: async () => '',
    async read() {
      opened ??= await openSealedEval(file, options);
      const { seal, contents } = opened;
      if (!contents) return { altered: alteredReport(seal) };
      const { evidence, logFile = null, receipts } = contents;
      const log = logFile ? await readEvalLog(logFile, { signal: options.signal }) : contents.log;
      if (!log) throw notAnEval(`The log in ${file}`);
      const found = await contentsIn(evidence, log, async ({ location }) =>
        join(evidence, baseName(location)),
      );
      const unlisted = [...contents.unlisted, ...(found.unlisted ?? [])];
      return { ...found, unlisted, logFile, seal, receipts };
    },
    close: async () => opened?.close(),
  };
}
