import type { Binding } from '../../core/format/record/binding.ts';
import type { GoalResult, ScoreResult } from '../../core/format/streams/challenge.ts';
import { printable, table } from '../output/print.ts';

function goalRow([id, goal]: [string, GoalResult]): string[] {
  const { achieved, indeterminate, credit, packet, corroborated, reason } = goal;
  const state = achieved
    ? 'achieved'
    : indeterminate
      ? 'indeterminate'
      : credit > 0
        ? `credit ${credit.toFixed(2)}`
        : 'not achieved';
  const seen = packet
    ? `Seen on ${packet.segment}, from ${packet.src} to ${packet.dst}.`
    : achieved && corroborated === false
      ? 'Not seen in the capture.'
      : '';
  return [achieved ? '✓' : indeterminate ? '?' : '✗', id, state, `${reason} ${seen}`];
}

export function scoreText({ goals, score, validity, corroboration }: ScoreResult): string {
  const rows = table(Object.entries(goals).map(goalRow));
  return printable(
    [rows, ...corroboration.flags, `score ${score.toFixed(2)}, ${validity}`].join('\n'),
  );
}

export function verifyCommand({ location, seals }: Binding): string {
  const expected = Object.entries(seals).map(
    ([writer, digest]) => ` --expect-seal ${writer}=${digest}`,
  );
  return `range-studio evidence verify ${JSON.stringify(location)}${expected.join('')}`;
}
