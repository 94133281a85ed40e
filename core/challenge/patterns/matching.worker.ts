import { serveTask } from '../../base/task.ts';
import { type MatchRequest, runMatch } from './matching.ts';

serveTask(async (request: MatchRequest) => runMatch(request));
