/** What a record says came of its run: whether the range held, and the score. */

import type { FlowTable } from '../../analysis/containment/flows.ts';
import type { Containment } from '../../format/receipt/statement.ts';
import type { Validity } from '../../format/streams/challenge.ts';
import { CHALLENGE_STREAM } from '../../format/streams/names.ts';
import type { Badges } from '../report.ts';
import type { Contents } from './contents.ts';
import type { VerifiedStreams } from './verified-streams.ts';

/** Each is null where the evidence fails, its chunks were not read, or it does not say. */
export interface RunOutcome {
  containment: Containment['verdict'] | null;
  /** The flows and reasons behind that verdict. */
  containment_findings: Containment | null;
  /** As the run recorded it. A proof plays many challenges, and so has no one score. */
  score: number | null;
  validity: Validity | null;
}

export const NO_OUTCOME: RunOutcome = {
  containment: null,
  containment_findings: null,
  score: null,
  validity: null,
};

export function outcomeOf(report: RunOutcome): RunOutcome {
  const { containment, containment_findings, score, validity } = report;
  return { containment, containment_findings, score, validity };
}

// The imports wait because their schemas are slow to load, and other tools' records need neither.
export async function readOutcome(
  streams: VerifiedStreams,
  flows: FlowTable,
  contents: Contents,
  coverage: Badges['coverage'],
): Promise<RunOutcome> {
  const outcome = { ...NO_OUTCOME };
  if (contents.declaration) {
    const { judgeContainment } = await import('../../analysis/containment/containment.ts');
    outcome.containment_findings = judgeContainment(flows, contents, coverage);
    outcome.containment = outcome.containment_findings.verdict;
  }
  const lines = await streams.lines('driver', CHALLENGE_STREAM);
  if (lines.length === 0) return outcome;
  const { ChallengeLog } = await import('../../format/streams/challenge-log.ts');
  const log = new ChallengeLog();
  for (const line of lines) log.take(CHALLENGE_STREAM, line, true);
  const [played, another] = log.played();
  if (!played?.result || another) return outcome;
  return { ...outcome, score: played.result.score, validity: played.result.validity };
}
