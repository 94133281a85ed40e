import { serveJob } from '../../base/worker-job.ts';
import { type MatchJob, runMatch } from './matching.ts';

serveJob(async (job: MatchJob) => runMatch(job));
