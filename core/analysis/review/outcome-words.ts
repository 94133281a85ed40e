/** The containment and the score, as lines to go under the badges. */
import { formatScore } from '../../base/quantities.ts';
import type { RunOutcome } from '../../verify/report.ts';
import { CONTAINMENT_STANDINGS, type Standing } from '../../verify/words/assess.ts';
import { containmentSentence } from '../containment/words.ts';

export interface OutcomeLine {
  name: 'containment' | 'score';
  value: string;
  standing: Standing;
  shows: string;
}

export { formatScore };

export function scoreWords({ score, validity }: RunOutcome): string | undefined {
  return score === null ? undefined : `${formatScore(score)} ${validity}`;
}

export function outcomeLines(outcome: RunOutcome): OutcomeLine[] {
  const lines: OutcomeLine[] = [];
  const [findings, score] = [outcome.containment_findings, scoreWords(outcome)];
  if (findings) {
    lines.push({
      name: 'containment',
      value: findings.verdict,
      standing: CONTAINMENT_STANDINGS[findings.verdict],
      shows: containmentSentence(findings),
    });
  }
  const shows = 'As the run recorded it. It is not worked out again.';
  if (score) lines.push({ name: 'score', value: score, standing: 'neutral', shows });
  return lines;
}
