import { serveTask } from '../../base/task.ts';
import { keptSeals } from '../../storage/record/binding.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import { checkRecord } from '../../verify/record/check-record.ts';
import { asJudged, judgeAgainst } from '../../verify/record/verdict.ts';
import type { VerifyProgress } from '../../verify/report.ts';
import { judgeContainment } from '../containment/containment.ts';
import { FlowTable } from '../containment/flows.ts';
import { outlineWriter } from './outline.ts';
import { readPlayed } from './played.ts';
import type { Review, ReviewRequest } from './review.ts';

serveTask<ReviewRequest, VerifyProgress>(async (request, onProgress): Promise<Review> => {
  const { location, expectSeals, doubtsSeals, leaseId } = request;
  const { source, digester } = await openRecord(location);
  const check = await checkRecord(source, { digester, onProgress });
  const leases = [leaseId, ...check.writers.map(({ report }) => report.lease_id)];
  const kept = await keptSeals(leases);
  const seals = { given: expectSeals, isDoubted: doubtsSeals, kept };
  const { report, anchoredBy } = judgeAgainst(source.location, check, seals);
  // A writer with a break of its own keeps it, so that the break can be shown in its place.
  const writers = check.writers.map((own) =>
    own.report.first_break ? own : asJudged(own, report),
  );
  return {
    report,
    outlines: await Promise.all(writers.map((writer) => outlineWriter(source, writer))),
    // A record that declares no policy is inconclusive whatever its packets are.
    containment:
      check.outcome.containment_findings ??
      judgeContainment(new FlowTable(), check, report.badges.coverage),
    ...(await readPlayed(
      source,
      check.writers.map((own) => asJudged(own, report)),
    )),
    anchoredBy,
  };
});
