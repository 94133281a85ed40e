/** A sealed eval, unpacked until it is closed. Its records are looked for nowhere else. */
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { makeScratch, removeScratch } from '../../base/scratch.ts';
import type { EvalLog } from '../../format/eval/log.ts';
import { SEALED_NAMES as NAMES } from '../../format/eval/sealed-layout.ts';
import { baseName } from '../../format/source.ts';
import { unpack } from '../../storage/archive/unpack.ts';
import { alteredReport } from '../../verify/eval/check-eval.ts';
import { readEvalLog } from '../review/eval-log/eval-log.ts';
import {
  type OpenedSeal,
  openSealedEval,
  readOwnLog,
  type SealedOptions,
} from '../review/sealed-eval/open-sealed.ts';
import { contentsIn, type EvalSource, notAnEval } from './eval-contents.ts';

/** A smaller one is unpacked and checked in about the time that this would take. */
const SKIMMED_FROM_BYTES = 256 * 1024;

/** The log is packed before the records. No verdict rests on it, so it need not wait for the signature. */
async function skimSealed(file: string, signal?: AbortSignal): Promise<EvalLog | undefined> {
  if ((await stat(file)).size < SKIMMED_FROM_BYTES) return undefined;
  const folder = makeScratch();
  try {
    const stopsAt = (name: string): boolean => name.startsWith(`${NAMES.root}/${NAMES.evidence}/`);
    await unpack(file, folder, { signal, stopsAt });
    const pathOf = (name: string): string => join(folder, NAMES.root, name);
    const options = { skim: true, signal };
    return (
      (await readEvalLog(pathOf(NAMES.zippedLog), options)) ??
      (await readEvalLog(pathOf(NAMES.jsonLog), options)) ??
      (await readOwnLog(pathOf(NAMES.ownLog)))
    );
  } catch {
    // Reading it whole will say what is wrong.
    return undefined;
  } finally {
    await removeScratch(folder);
  }
}

export function sealedEval(file: string, options: SealedOptions): EvalSource {
  let opened: OpenedSeal | undefined;
  return {
    name: null,
    skim: () => skimSealed(file, options.signal),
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
