import { checkRecord } from './check-record.ts';
import { folderSource } from './folder-source.ts';
import { parallelDigester } from './parallel-digester.ts';
import type { VerifyProgress } from './report.ts';
import { judge } from './verdict.ts';
import type { VerifyJob } from './verify-location.ts';
import { serveJob } from './worker-job.ts';

serveJob<VerifyJob, VerifyProgress>(async ({ path, folder, expectSeals, shallow }, onProgress) => {
  const source = folderSource(folder);
  const digester = parallelDigester(source);
  return judge(path, await checkRecord(source, { shallow, digester, onProgress }), expectSeals);
});
