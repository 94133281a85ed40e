import { checkRecord } from './check-record.ts';
import { openRecord } from './open-record.ts';
import type { VerifyProgress } from './report.ts';
import { judge } from './verdict.ts';
import type { VerifyJob } from './verify-location.ts';
import { serveJob } from './worker-job.ts';

serveJob<VerifyJob, VerifyProgress>(async ({ path, expectSeals, shallow }, onProgress) => {
  const { source, digester } = await openRecord(path);
  return judge(path, await checkRecord(source, { shallow, digester, onProgress }), expectSeals);
});
