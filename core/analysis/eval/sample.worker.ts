import { serveTask } from '../../base/task.ts';
import { checkAfresh, checkRecord } from './check-record.ts';
import { compareHere, topologyHere } from './compare-here.ts';
import { searchLog, searchRecord } from './search-here.ts';

const readings = { checkRecord, checkAfresh, searchRecord, searchLog, compareHere, topologyHere };

export type Readings = typeof readings;

serveTask(async ({ name, args }: { name: keyof Readings; args: never[] }) =>
  (readings[name] as (...args: never[]) => Promise<unknown>)(...args),
);
