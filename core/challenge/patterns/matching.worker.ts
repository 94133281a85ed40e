import { serveJob } from '../../evidence/worker-job.ts';
import { type MatchJob, runMatch } from './matching.ts';

serveJob(async (job: MatchJob) => runMatch(job));
