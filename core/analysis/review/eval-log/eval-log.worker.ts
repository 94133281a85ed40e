import { serveTask } from '../../../base/task.ts';
import { readLogHere } from './read-log.ts';

serveTask<{ path: string; skim?: boolean }, never>(({ path, skim }) => readLogHere(path, { skim }));
