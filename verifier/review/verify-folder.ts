import { startAnalysis } from '../../core/analysis/review/run-outcome.ts';
import type { EvidenceFormat } from '../../core/format/evidence-format.ts';
import type { Anchors } from '../../core/verify/inputs.ts';
import { type Checked, verify } from '../../core/verify/verify.ts';
import { type Folder, sourceOf } from '../files/folder.ts';
import { folderDigester } from './digester.ts';
import { browserPlatform } from './platform.ts';

/** Told how many more bytes a step has got through. */
export type Progress = (step: string, bytes: number) => void;

export function verifyFolder<Format extends EvidenceFormat>(
  folder: Folder,
  name: string,
  anchors: Anchors,
  options: { format: Format; acceptsWithheld?: boolean },
  progress: Progress,
): Promise<Checked<Format>> {
  let reported = 0;
  return verify(sourceOf(folder, name), anchors, {
    ...browserPlatform,
    ...options,
    digester: folderDigester(folder),
    startAnalysis,
    onProgress({ bytes }) {
      progress('Verifying', Math.max(0, bytes - reported));
      reported = Math.max(reported, bytes);
    },
  });
}
