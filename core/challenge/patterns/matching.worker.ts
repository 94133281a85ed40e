import { serveTask } from '../../base/task.ts';
import { type MatchJob, runMatch } from './matching.ts';

serveTask(async (job: MatchJob) => runMatch(job));
