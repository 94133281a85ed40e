import { locateRecord } from '../evidence/locate.ts';
import type { VerifyProgress } from '../evidence/report.ts';
import { type JobEvent, runJob } from '../evidence/worker-job.ts';
import { workerPath } from '../installation.ts';
import type { Recording } from './recording.ts';

export async function* openRecording(
  location: string,
  signal?: AbortSignal,
): AsyncGenerator<JobEvent<VerifyProgress, Recording>, void> {
  yield* runJob<VerifyProgress, Recording>(
    workerPath(import.meta.url, 'replay'),
    await locateRecord(location),
    signal,
  );
}
