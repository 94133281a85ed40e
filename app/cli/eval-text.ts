import {
  evalCards,
  problemGroups,
  SAMPLE_COLUMNS,
  sampleCells,
  worstFirst,
} from '../../core/verify/eval/cards.ts';
import type { EvalReport } from '../../core/verify/eval/report.ts';
import { table } from '../output/print.ts';
import { closingLines, firstFew, MARKS, oneLine, withheldLines } from './verdict-text.ts';

/** The sentence, what it rests on, each problem, and the worst samples. */
export function evalText(report: EvalReport, passed: boolean): string {
  const cards = evalCards(report).map(({ name, value, standing, shows }) => [
    `  ${MARKS[standing]} ${name}`,
    value,
    oneLine(shows),
  ]);
  const problems = problemGroups(report.problems).flatMap(({ kind, standing, problems }) =>
    firstFew(problems.map(({ detail }) => `${MARKS[standing]} [${kind}] ${oneLine(detail)}`)),
  );
  const rows = worstFirst(report.samples).map((row) => sampleCells(row).map(oneLine));
  const [heading, ...lines] = table([
    SAMPLE_COLUMNS.map((name) => name.toUpperCase()),
    ...rows,
  ]).split('\n');
  return [
    oneLine(report.sentence),
    cards.length > 0 && table(cards),
    withheldLines(report).join('\n'),
    problems.join('\n'),
    rows.length > 0 && [heading, ...firstFew(lines)].join('\n'),
    closingLines(report, passed).join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
