import { FileDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { evalCsv, evalJson } from '../../core/analysis/eval/export.ts';
import { formatCount } from '../../core/base/quantities.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { statistics } from '../../core/verify/eval/statistics.ts';
import { download } from '../ui/download.ts';
import { Button, Menu, type MenuItem } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import type { EvalState } from './use-eval.ts';

const FORMATS = [
  { ending: 'csv', type: 'text/csv', write: (rows: EvalRow[]) => evalCsv(rows) },
  {
    ending: 'json',
    type: 'application/json',
    write: (rows: EvalRow[], about?: object) => evalJson(rows, { ...about, ...statistics(rows) }),
  },
];

interface ExportMenuProps {
  name: string;
  rows: EvalRow[];
  /** Those that the filter keeps, in the grid's order. */
  shown: EvalRow[];
  /** Until there is one, a score is only the log's word. */
  report: EvalState['report'];
}

/** A part of an eval is named as one, and goes without the verdict, so that it is not taken for the whole. */
export function ExportMenu({ name, rows, shown, report }: ExportMenuProps): ReactNode {
  const itemsFor = (chosen: EvalRow[], what: string, file: string, about?: object): MenuItem[] =>
    FORMATS.map(({ ending, type, write }) => ({
      label: `${what} as ${ending.toUpperCase()}`,
      run: () => download(new Blob([write(chosen, about)], { type }), `${file}.${ending}`),
    }));
  const isPart = shown.length < rows.length;
  const items = [
    ...itemsFor(isPart ? rows : shown, 'Every row', name, report),
    ...(isPart
      ? itemsFor(shown, `The ${formatCount(shown.length, 'row')} shown`, `${name}.part`)
      : []),
  ];
  useCommands(
    items.map(({ label, run }, place) => ({
      id: `evals.export:${place}`,
      title: `Export: ${label}`,
      disabled: !report,
      run,
    })),
  );
  return (
    <Menu items={items}>
      <Button icon={FileDown} disabled={!report}>
        Export
      </Button>
    </Menu>
  );
}
