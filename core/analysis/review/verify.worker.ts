import { serveTask } from '../../base/task.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import { checkRecord } from '../../verify/record/check-record.ts';
import { judge } from '../../verify/record/verdict.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import type { VerifyJob } from './verify-location.ts';

serveTask<VerifyJob, VerifyProgress>(async ({ path, expectSeals, shallow }, onProgress) => {
  const { source, digester } = await openRecord(path);
  return judge(path, await checkRecord(source, { shallow, digester, onProgress }), expectSeals);
});
