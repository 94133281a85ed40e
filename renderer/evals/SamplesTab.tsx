import { Columns2, ListFilter } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import type { EvalRow } from '../../core/verify/eval/report.ts';
import { statistics } from '../../core/verify/eval/statistics.ts';
import { meanWords } from '../../core/verify/eval/words.ts';
import { Button, EmptyState, SearchField, Select } from '../ui/index.ts';
import { Split } from '../window/ViewLayout.tsx';
import type { Arrange, Arranged } from './arrangement.ts';
import { ExportMenu } from './ExportMenu.tsx';
import { filtered, type Line, linesOf, SUBSETS, type Subset, sorted } from './grid/arrange.ts';
import { type Column, columnsOf, type Shape, shapeOf, trimmed } from './grid/columns.ts';
import { Grid } from './grid/Grid.tsx';
import { rowKey } from './grid/row-key.ts';
import type { RecordLinks } from './record-links.ts';
import { SampleDetail } from './SampleDetail.tsx';
import type { EvalState } from './use-eval.ts';

const MAX_FILTER = 1000;

/** The same columns for as long as the shape is the same, so that no row is drawn again in vain. */
function useColumns(shape: Shape): Column[] {
  const text = JSON.stringify(shape);
  return useMemo(() => columnsOf(JSON.parse(text)), [text]);
}

const toggled = (names: string[], name: string): string[] =>
  names.includes(name) ? names.filter((one) => one !== name) : [...names, name];

function GroupChoices(props: {
  columns: Column[];
  kinds: Column['kind'][];
  label: string;
}): ReactNode {
  const { columns, kinds, label } = props;
  const choices = columns.filter(({ group, kind }) => group && kinds.includes(kind));
  if (choices.length === 0) return null;
  return (
    <optgroup label={label}>
      {choices.map(({ id, title, kind }) => (
        <option key={id} value={id}>
          By {kind === 'goal' || kind === 'draw' ? title : title.toLowerCase()}
        </option>
      ))}
    </optgroup>
  );
}

interface SamplesTabProps {
  location: string;
  /** What an exported file is named after. */
  name: string;
  rows: EvalRow[];
  cut: string | null;
  report: EvalState['report'];
  arranged: Arranged;
  arrange: Arrange;
  links: RecordLinks;
}

export function SamplesTab(props: SamplesTabProps): ReactNode {
  const { location, name, rows, cut, report, arranged, arrange, links } = props;
  const { subset, sort, groupBy, closed, picked } = arranged;
  const filter = useDeferredValue(arranged.filter);
  const whole = useMemo(() => shapeOf(rows), [rows]);
  const every = useColumns(whole);
  const kept = useMemo(
    () => filtered(rows, every, { filter, subset }),
    [rows, every, filter, subset],
  );
  const [by, sign] = [sort?.column, sort?.sign ?? 1];
  const shown = useMemo(
    () => sorted(kept, every, by ? { column: by, sign } : undefined),
    [kept, every, by, sign],
  );
  const lines = useMemo(() => {
    const ofRows = linesOf(shown, every, { groupBy, closed });
    return cut
      ? [{ kind: 'cut', why: `The log cannot be read to its end: ${cut}.` } as Line, ...ofRows]
      : ofRows;
  }, [shown, every, groupBy, closed, cut]);
  // Samples of many challenges have more goals than fit, so the filter says whose are drawn.
  const shape = useMemo(
    () => (columnsOf(trimmed(whole)).length === every.length ? whole : shapeOf(kept)),
    [whole, every, kept],
  );
  const columns = useColumns(trimmed(shape));
  const undrawn = useColumns(shape).length - columns.length;
  const isNarrowed = kept.length < rows.length;
  const mean = useMemo(() => isNarrowed && meanWords(statistics(kept)), [isNarrowed, kept]);

  const sortBy = (column: string): void => {
    const isSame = by === column;
    arrange({ sort: isSame && sign < 0 ? undefined : { column, sign: isSame ? -1 : 1 } });
  };
  const footer = (
    <span className="numeric" role="status" data-testid="eval-shown">
      {undrawn > 0 && `${formatCount(undrawn, 'more column')}: filter to see them · `}
      {mean && `${kept.length} of `}
      {formatCount(rows.length, 'row')}
      {mean && `, ${mean}`}
    </span>
  );
  const grid =
    lines.length > 0 ? (
      <Grid
        name={`eval-scroll:${location}`}
        {...{ lines, columns, sort, picked, footer }}
        detailed={arranged.detailed}
        onSort={sortBy}
        onToggleGroup={(group) => arrange({ closed: toggled(closed, group) })}
        onPick={(row) => arrange({ picked: toggled(picked, rowKey(row)).slice(-2) })}
        onDetail={(row) => arrange({ detailed: rowKey(row) })}
        onReplay={links.replay}
      />
    ) : (
      <EmptyState
        icon={ListFilter}
        title={isNarrowed ? 'No sample matches' : 'No sample yet'}
        actions={
          isNarrowed && (
            <Button onClick={() => arrange({ filter: '', subset: 'all' })}>
              Show every sample
            </Button>
          )
        }
      />
    );
  const row = arranged.detailed && rows.find((one) => rowKey(one) === arranged.detailed);
  const detail = row && (
    <SampleDetail
      {...{ row, rows, links }}
      problems={report?.problems ?? []}
      onCompare={(other) => arrange({ tab: 'two-samples', picked: [row, other].map(rowKey) })}
      onClose={() => arrange({ detailed: undefined })}
    />
  );
  return (
    <>
      <div className="eval-tools">
        <SearchField
          label="Filter samples"
          placeholder="Filter, such as score<1 ended:limit"
          maxLength={MAX_FILTER}
          value={arranged.filter}
          onValue={(text) => arrange({ filter: text })}
        />
        <Select
          aria-label="Show"
          value={subset}
          onValue={(value) => arrange({ subset: value as Subset })}
        >
          {Object.entries(SUBSETS).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </Select>
        <Select
          aria-label="Group"
          value={groupBy ?? ''}
          onValue={(value) => arrange({ groupBy: value || undefined, closed: [] })}
        >
          <option value="">No groups</option>
          <GroupChoices columns={columns} kinds={['draw']} label="Draws" />
          <GroupChoices columns={columns} kinds={['sample', 'fact']} label="Results" />
          <GroupChoices columns={columns} kinds={['goal']} label="Goals" />
        </Select>
        <span className="spacer" />
        {picked.length === 2 && (
          <Button variant="primary" icon={Columns2} onClick={() => arrange({ tab: 'two-samples' })}>
            Compare the two
          </Button>
        )}
        <ExportMenu name={name} rows={rows} shown={shown} report={report} />
      </div>
      <Split
        id="eval-samples"
        panes={[
          { id: 'grid', content: grid, minSize: 240 },
          { id: 'detail', content: detail, size: 300, minSize: 232, className: 'side-pane' },
        ]}
      />
    </>
  );
}
