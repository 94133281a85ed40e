import { startAnalysis } from '../../core/analysis/review/run-outcome.ts';
import type { EvidenceFormat } from '../../core/format/evidence-format.ts';
import type { Anchors } from '../../core/verify/inputs.ts';
import { type Checked, verify } from '../../core/verify/verify.ts';
import { Folder, sourceOf } from '../files/folder.ts';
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
  const digester = folderDigester(folder);
  // A journal names its items one by one, so they are started on in any order.
  const items = options.format === 'record' ? [] : [...(folder.folder('items') ?? [])];
  digester.expect?.(
    items.flatMap(([name, file]) =>
      file instanceof Folder || !file.slice ? [] : { key: `items/${name}`, size: file.size },
    ),
  );
  return verify(sourceOf(folder, name), anchors, {
    ...browserPlatform,
    ...options,
    digester,
    startAnalysis,
    onProgress({ bytes }) {
      progress('Verifying', Math.max(0, bytes - reported));
      reported = Math.max(reported, bytes);
    },
  });
}
