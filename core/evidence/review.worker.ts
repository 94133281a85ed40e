import { keptBinding } from './binding.ts';
import { checkRecord } from './check-record.ts';
import { folderSource } from './folder-source.ts';
import { outlineWriter } from './outline.ts';
import { parallelDigester } from './parallel-digester.ts';
import type { VerifyProgress } from './report.ts';
import type { Review, ReviewRequest } from './review.ts';
import { judge } from './verdict.ts';
import { serveJob } from './worker-job.ts';

serveJob<ReviewRequest, VerifyProgress>(async (request, onProgress): Promise<Review> => {
  const { location, expectSeals, leaseId } = request;
  const source = folderSource(location);
  const check = await checkRecord(source, { digester: parallelDigester(source), onProgress });
  const leases = [leaseId, ...check.writers.map(({ report }) => report.lease_id)];
  const kept = (await Promise.all(leases.map((id) => (id ? keptBinding(id) : undefined)))).find(
    Boolean,
  );
  return {
    report: judge(location, check, expectSeals ?? kept?.seals),
    outlines: await Promise.all(check.writers.map((writer) => outlineWriter(source, writer))),
    anchoredBy: expectSeals ? 'given' : kept ? 'kept' : null,
  };
});
