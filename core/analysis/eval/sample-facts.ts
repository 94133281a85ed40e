/** All that an eval's row shows of one record, from the bytes that its chains vouch for. It blocks. */
import { errnoOf, StudioError, toFailure } from '../../base/errors.ts';
import type { SampleFacts } from '../../format/eval/rows.ts';
import { openRecord } from '../../storage/record/open-record.ts';
import { type EvalRecord, unreadableRecord } from '../../verify/eval/inputs.ts';
import type { Anchors } from '../../verify/inputs.ts';
import type { VerifiedStreams } from '../../verify/record/verified-streams.ts';
import type { Report } from '../../verify/report.ts';
import { type CheckedRecord, verify } from '../../verify/verify.ts';
import { withAnalysis } from '../review/run-analysis.ts';
import { factsIn } from '../scan/read-facts.ts';
import { findingsIn, isOddLine } from '../scan/scan.ts';
import { timeOf } from '../unchecked-values.ts';
import { asEvalRecord, MOST, short } from './record-facts.ts';

async function scanned(
  streams: VerifiedStreams,
  record: CheckedRecord,
  lastMessage: string | undefined,
): Promise<SampleFacts['findings']> {
  try {
    return findingsIn({ ...(await factsIn(streams, record)), lastMessage })
      .sort((one, other) => Number(other.severity === 'error') - Number(one.severity === 'error'))
      .slice(0, MOST.findings)
      .map(({ detector, severity, message, events }) => ({
        detector,
        severity,
        message: short(message),
        wall: timeOf(events[0]?.wall),
      }));
  } catch (error) {
    if (!isOddLine(error)) throw error;
    const message = 'It was not scanned: it has lines that are not as Range Studio writes them.';
    return [{ detector: 'scan/unreadable', severity: 'warning', message, wall: null }];
  }
}

/** Neither is given when nothing is there. `lastMessage` is the agent's, for `scan`. */
export async function checkRecordHere(
  location: string,
  keptSeals: Anchors['keptSeals'],
  lastMessage: string | undefined,
): Promise<{ record?: EvalRecord; report?: Report }> {
  try {
    const { source, digester } = await openRecord(location);
    // `checkEval` holds an eval with anything withheld to a signature.
    const options = { ...withAnalysis, format: 'record', digester, acceptsWithheld: true } as const;
    const record = await verify(source, { keptSeals }, options);
    const report = { ...record.report, location };
    const scan = (streams: VerifiedStreams): Promise<SampleFacts['findings']> =>
      scanned(streams, record, lastMessage);
    return { record: await asEvalRecord({ ...record, report }, scan), report };
  } catch (error) {
    if (!(error instanceof StudioError) && errnoOf(error) === undefined) throw error;
    const { code, message } = toFailure(error);
    return code === 'record-not-found' ? {} : { record: unreadableRecord(location, message) };
  }
}
