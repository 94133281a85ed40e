/** What came of a run, from the verifier's own reading: whether the range held, and the score. */
import { eachFrame } from '../../format/record/frames.ts';
import type { Analysis } from '../../verify/inputs.ts';
import { NO_OUTCOME } from '../../verify/report.ts';
import type { FlowTable } from '../containment/flows.ts';

// The imports wait because their schemas are slow to load, and other tools' records need neither.
export function startAnalysis(): Analysis {
  let flows: FlowTable | undefined;
  return {
    async watchCaptures() {
      flows = new (await import('../containment/flows.ts')).FlowTable();
      const { add } = flows;
      return (pcap, stream, key) =>
        eachFrame(pcap, (frame, wall, number) => add(frame, { stream, key, number, wall }));
    },
    async outcome(linesOf, observed) {
      const outcome = { ...NO_OUTCOME };
      if (flows && observed.declaration) {
        const { containmentOf } = await import('../containment/containment.ts');
        outcome.containment_findings = containmentOf(flows, observed, observed.badge);
        outcome.containment = outcome.containment_findings.verdict;
      }
      const lines = await linesOf('driver', 'challenge');
      if (lines.length === 0) return outcome;
      const { ChallengeLog } = await import('../../format/streams/challenge-log.ts');
      const log = new ChallengeLog();
      for (const line of lines) log.take('challenge', line, true);
      const [played, another] = log.played();
      const { challengeEventSchema } = await import('../../format/streams/challenge.ts');
      // Where its start was withheld, the last line is all that tells of it.
      const { data: last } = challengeEventSchema.safeParse(lines.at(-1));
      const result = played ? played.result : last?.event === 'scored' && last.result;
      if (!result || another) return outcome;
      return { ...outcome, score: result.score, validity: result.validity };
    },
  };
}
