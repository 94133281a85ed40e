import type { ReactNode } from 'react';
import type { EvalHeading } from '../../core/analysis/eval/types.ts';
import { formatCount } from '../../core/base/quantities.ts';
import type { EvalSummary } from '../../core/format/eval/stored.ts';
import { EvalProblems } from '../review/EvalProblems.tsx';
import { Headline } from '../review/Verdict.tsx';
import { Button, EmptyState, FailureNotice, Loading, type Tab, Tabs } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { showReview } from '../window/navigation.ts';
import { ViewLayout } from '../window/ViewLayout.tsx';
import { type Arrange, type Arranged, type EvalTab, useArranged } from './arrangement.ts';
import { EvalToolbar } from './EvalToolbar.tsx';
import { Figures } from './Figures.tsx';
import { rowKey } from './grid/row-key.ts';
import { ProgressTab } from './ProgressTab.tsx';
import { type RecordLinks, recordLinks } from './record-links.ts';
import { SampleDetail } from './SampleDetail.tsx';
import { SamplesTab } from './SamplesTab.tsx';
import { SearchTab } from './SearchTab.tsx';
import { TwoEvalsTab } from './TwoEvalsTab.tsx';
import { TwoSamplesTab } from './TwoSamplesTab.tsx';
import { type EvalState, useEval } from './use-eval.ts';

const TABS: (Tab<EvalTab> & { label: string })[] = [
  { id: 'samples', label: 'Samples' },
  { id: 'progress', label: 'How far they got' },
  { id: 'search', label: 'Search' },
  { id: 'two-samples', label: 'Two samples' },
  { id: 'two-evals', label: 'Two evals' },
  { id: 'problems', label: 'Problems' },
];

interface BodyProps {
  location: string;
  state: EvalState;
  heading: EvalHeading;
  evals: EvalSummary[];
  arranged: Arranged;
  arrange: Arrange;
  links: RecordLinks;
}

function Sentence({ location, state, heading }: BodyProps): ReactNode {
  const { report, checked, total, rows } = state;
  const isRunning = heading.status === 'running';
  const played = rows.filter((row) => row.state === 'ended' || row.state === 'crashed').length;
  const sentence = `Checking its records: ${checked} of ${formatCount(total, 'record')}…`;
  return (
    <div className="eval-sentence">
      {report ? (
        // Until it has ended, being unfinished is no fault. Anything worse is shown as it is.
        <Headline {...report} isBusy={isRunning && report.result === 'unfinished'} />
      ) : (
        <Headline result="skipped" standing="warn" sentence={sentence} isBusy />
      )}
      {report?.anchor === 'unanchored' && !isRunning && played > 0 && (
        <Button size="small" onClick={() => showReview(location)}>
          Anchor it in Review
        </Button>
      )}
      {(isRunning || !report) && (
        <progress
          aria-label={report ? 'Samples played' : 'Records checked'}
          value={report ? played : checked}
          max={(report ? rows.length : total) || 1}
        />
      )}
    </div>
  );
}

function TabContent(props: BodyProps): ReactNode {
  const { location, state, heading, evals, arranged, arrange, links } = props;
  const { rows, report } = state;
  const { logFile } = heading;
  if (arranged.tab === 'samples') {
    const name = heading.id.replace(/[^\w.-]/g, '-') || 'eval';
    const shared = { location, name, rows, arranged, arrange, links };
    return <SamplesTab {...shared} cut={heading.cut} report={report} />;
  }
  // Each of the others would say something else of a part of the records.
  if (!report) return <Loading />;
  switch (arranged.tab) {
    case 'progress': {
      const onFilter = (filter: string): void => arrange({ tab: 'samples', subset: 'all', filter });
      return <ProgressTab {...{ location, rows, onFilter }} />;
    }
    case 'search':
      return <SearchTab {...{ rows, logFile, arranged, arrange, links }} />;
    case 'two-samples':
      return <TwoSamplesTab {...{ rows, logFile, arrange, links }} picked={arranged.picked} />;
    case 'two-evals': {
      const onOther = (other?: string): void => arrange({ other });
      return <TwoEvalsTab {...{ heading, rows, evals, onOther }} other={arranged.other} />;
    }
    case 'problems':
      if (report.problems.length === 0) return <EmptyState title="No problem was found" />;
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        <div className="scroll eval-sheet" tabIndex={0}>
          <EvalProblems problems={report.problems} />
        </div>
      );
  }
}

function Body(props: BodyProps): ReactNode {
  const { state, arranged, arrange } = props;
  const { rows, report } = state;
  const count = report?.problems.length || undefined;
  useCommands(
    TABS.map(({ id, label }) => ({
      id: `evals.tab:${id}`,
      title: `Show: ${label}`,
      shortcut: id === 'search' ? 'Mod+F' : undefined,
      run: () => arrange({ tab: id }),
    })),
  );
  return (
    <>
      <div className="eval-head">
        <Sentence {...props} />
        {rows.length > 0 && (
          <Figures
            rows={rows}
            isChecked={report !== undefined}
            onShow={(subset) => arrange({ tab: 'samples', subset, filter: '' })}
          />
        )}
      </div>
      <Tabs
        label="Ways to see it"
        tabs={TABS.map((tab) => (tab.id === 'problems' ? { ...tab, count } : tab))}
        value={arranged.tab}
        onChange={(tab) => arrange({ tab })}
      >
        <TabContent {...props} />
      </Tabs>
    </>
  );
}

interface EvalPageProps {
  target: { location: string };
  evals: EvalSummary[];
  /** The sidebar, and the button that shows it. */
  list: ReactNode;
  toggle: ReactNode;
}

export function EvalPage({ target, evals, list, toggle }: EvalPageProps): ReactNode {
  const { location } = target;
  const opened = useEval(target);
  const { heading, rows, report, failure } = opened;
  const [arranged, arrange] = useArranged(location);
  const links = recordLinks(report?.anchor === 'anchored');
  const summary = evals.find(({ id }) => id === location);
  const hasDetail = arranged.detailed && arranged.tab === 'samples';
  const row = hasDetail && rows.find((one) => rowKey(one) === arranged.detailed);
  const detail = row && (
    <SampleDetail
      {...{ row, rows, links }}
      problems={report?.problems ?? []}
      onCompare={(other) => arrange({ tab: 'two-samples', picked: [row, other].map(rowKey) })}
      onClose={() => arrange({ detailed: undefined })}
    />
  );
  const toolbar = <EvalToolbar {...{ location, opened, summary }}>{toggle}</EvalToolbar>;
  return (
    <ViewLayout
      id="evals"
      toolbar={toolbar}
      sidebar={list}
      inspector={detail}
      sizes={{ sidebar: '15%', inspector: '23%' }}
    >
      {failure && (
        <div className="empty-state">
          <div>
            <FailureNotice
              failure={failure}
              actions={<Button onClick={opened.again}>Try again</Button>}
            />
          </div>
        </div>
      )}
      {!failure && !heading && <Loading />}
      {heading && (
        <Body
          key={location}
          state={opened}
          {...{ location, heading, evals, arranged, arrange, links }}
        />
      )}
    </ViewLayout>
  );
}
