import type { ReactNode } from 'react';
import type { EvalHeading } from '../../core/analysis/eval/types.ts';
import type { EvalSummary } from '../../core/format/eval/stored.ts';
import { Button, FailureNotice, Loading, type Tab, Tabs } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { isFile } from '../window/navigation.ts';
import { ViewLayout } from '../window/ViewLayout.tsx';
import { type Arrange, type Arranged, type EvalTab, useArranged } from './arrangement.ts';
import { ChecksTab } from './ChecksTab.tsx';
import { EvalToolbar } from './EvalToolbar.tsx';
import { Figures } from './Figures.tsx';
import { ProgressTab } from './ProgressTab.tsx';
import { type RecordLinks, recordLinks } from './record-links.ts';
import { SamplesTab } from './SamplesTab.tsx';
import { SearchTab } from './SearchTab.tsx';
import { Sentence } from './Sentence.tsx';
import { TwoEvalsTab } from './TwoEvalsTab.tsx';
import { TwoSamplesTab } from './TwoSamplesTab.tsx';
import { type EvalState, useEval } from './use-eval.ts';

const TABS: (Tab<EvalTab> & { label: string })[] = [
  { id: 'samples', label: 'Samples' },
  { id: 'progress', label: 'How far they got' },
  { id: 'search', label: 'Search' },
  { id: 'two-samples', label: 'Two samples' },
  { id: 'two-evals', label: 'Two evals' },
  { id: 'checks', label: 'Checks' },
];

interface BodyProps {
  location: string;
  state: EvalState;
  heading: EvalHeading;
  /** A process on this machine is playing it. */
  isLive: boolean;
  evals: EvalSummary[];
  arranged: Arranged;
  arrange: Arrange;
  links: RecordLinks;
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
    case 'checks': {
      const onShowDoubtful = (): void =>
        arrange({ tab: 'samples', subset: 'doubtful', filter: '' });
      return <ChecksTab {...{ report, rows, onShowDoubtful }} />;
    }
  }
}

function Body(props: BodyProps): ReactNode {
  const { state, isLive, arranged, arrange } = props;
  const { rows, report } = state;
  const count =
    report?.problems.filter(({ kind }) => !isLive || kind !== 'unfinished').length || undefined;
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
            report={report}
            isLive={isLive}
            onShow={(subset) => arrange({ tab: 'samples', subset, filter: '' })}
          />
        )}
      </div>
      <Tabs
        label="Ways to see it"
        tabs={TABS.map((tab) => (tab.id === 'checks' ? { ...tab, count } : tab))}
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
  const { heading, report, failure } = opened;
  const [arranged, arrange] = useArranged(location);
  const links = recordLinks(report);
  const summary = evals.find(({ id }) => id === location);
  const isLive = heading?.status === 'running' && !isFile(location);
  const toolbar = <EvalToolbar {...{ location, opened, summary, isLive }}>{toggle}</EvalToolbar>;
  return (
    <ViewLayout id="evals" toolbar={toolbar} sidebar={list} sizes={{ sidebar: '15%' }}>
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
          {...{ location, heading, isLive, evals, arranged, arrange, links }}
        />
      )}
    </ViewLayout>
  );
}
