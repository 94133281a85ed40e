import { resultOf } from '../../base/task.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import type { Report, VerifyProgress } from '../../verify/report.ts';
import { verifyApart } from './driver.ts';

export interface VerifyOptions {
  /** Digests held outside the record. With none, it is only checked against itself. */
  expectSeals?: ExpectedSeals;
  shallow?: boolean;
  signal?: AbortSignal;
  onProgress?(progress: VerifyProgress): void;
}

/** A broken record is a result. Something that is no record, or cannot be read, is thrown. */
export async function verifyLocation(path: string, options: VerifyOptions = {}): Promise<Report> {
  const { expectSeals: seals, shallow, signal, onProgress } = options;
  const anchors = { seals, digestOrigin: 'outside' } as const;
  const request = { location: path, format: 'record', anchors, shallow } as const;
  const { report } = await resultOf(verifyApart<{ report: Report }>(request, signal), onProgress);
  return { ...report, location: path };
}
