import { serveTask } from '../../base/task.ts';
import { verifyHere } from './verify-here.ts';

serveTask(verifyHere);
