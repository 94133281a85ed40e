import { workerPath } from '../../base/installation.ts';
import { resultOf, runTask } from '../../base/task.ts';
import type { ExpectedSeals } from '../../format/record/format.ts';
import type { Report, VerifyProgress } from '../../verify/report.ts';

export type { Report };

export interface VerifyOptions {
  /** Digests held outside the record. With none, it is only checked against itself. */
  expectSeals?: ExpectedSeals;
  shallow?: boolean;
  signal?: AbortSignal;
  onProgress?(progress: VerifyProgress): void;
}

export type VerifyJob = { path: string } & Pick<VerifyOptions, 'expectSeals' | 'shallow'>;

/** A broken record is a result. Something that is no record, or cannot be read, is thrown. */
export async function verifyLocation(path: string, options: VerifyOptions = {}): Promise<Report> {
  const { expectSeals, shallow, signal, onProgress } = options;
  const job: VerifyJob = { path, expectSeals, shallow };
  const script = workerPath(import.meta.url, 'verify');
  return resultOf(runTask<VerifyProgress, Report>(script, job, signal), onProgress);
}
