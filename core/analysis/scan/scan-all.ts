import { resolve } from 'node:path';
import { type Failure, StudioError, toFailure } from '../../base/errors.ts';
import { readBindings, recordOf } from '../review/eval-log/eval-log.ts';
import { openEvidence } from '../review/open-evidence.ts';
import type { Finding } from './facts.ts';
import { scanRecord } from './scan.ts';

interface Scanned {
  location: string;
  findings: Finding[];
  failure?: Failure;
}

/** Scans every record at a path. `message` takes the place of what an eval log says that the agent said last. */
export async function scanAll(path: string, message: string | undefined): Promise<Scanned[]> {
  const said = new Map<string, string | undefined>();
  for (const sample of (await readBindings(path)) ?? [])
    said.set(resolve(await recordOf(path, sample)), sample.lastMessage);
  const opened = await openEvidence(path);
  try {
    const found = opened.found.filter(({ kind }) => kind === 'record').map((one) => one.path);
    const records = [...said.keys(), ...found];
    if (records.length === 0) {
      const hint = "Name a run, its record's folder, or an eval log.";
      throw new StudioError('not-a-record', `${path} holds no record of a run.`, hint);
    }
    const scanned: Scanned[] = [];
    for (const location of records) {
      try {
        const lastMessage = message ?? said.get(resolve(location));
        scanned.push({ location, findings: await scanRecord(location, { lastMessage }) });
      } catch (error) {
        if (records.length === 1) throw error;
        scanned.push({ location, findings: [], failure: toFailure(error) });
      }
    }
    return scanned;
  } finally {
    await opened.close();
  }
}
