import { PanelLeft, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { ErrorBoundary } from '../ui/ErrorBoundary.tsx';
import { Badge, baseName, IconButton, type Look, ToneIcon, Toolbar } from '../ui/index.ts';
import { showReview } from '../window/navigation.ts';
import { Split } from '../window/ViewLayout.tsx';
import { DetailPane } from './DetailPane.tsx';
import { FollowStream } from './packets/FollowStream.tsx';
import { PacketDetail } from './packets/PacketDetail.tsx';
import { Packets } from './packets/Packets.tsx';
import { usePlayback } from './playback.ts';
import { ProcessDetail } from './processes/ProcessDetail.tsx';
import { useReplayCommands } from './replay-commands.ts';
import { isInPane, useReplay, useReplayStore } from './replay-state.ts';
import { FindingDialog } from './sidebar/Findings.tsx';
import { Sidebar } from './sidebar/Sidebar.tsx';
import { Path } from './story/Path.tsx';
import { Transcript } from './story/Transcript.tsx';
import { Terminals } from './terminals/Terminals.tsx';
import { Timeline } from './timeline/Timeline.tsx';

const TIMELINE_HEIGHT = { least: 62, loose: 106, record: '29%' };

function Standing(): ReactNode {
  const { verdict, progress } = useReplay(({ recording }) => recording);
  if (progress !== undefined)
    return <Badge tone="busy">Indexing, {Math.floor(progress * 100)}%</Badge>;
  if (!verdict)
    return (
      <Badge title="A loose file is in no chain, so nothing vouches for it.">
        loose file, unverified
      </Badge>
    );
  return (
    <>
      <span role="img" aria-label={verdict.sentence} title={verdict.sentence} className="actions">
        <ToneIcon tone={verdict.standing} size={16} />
      </span>
      {verdict.cards.map(({ name, value, standing }) => (
        <Badge key={name} tone={standing} title={`${name}: ${value}`}>
          <span className="replay-badge-name">{name}</span> {value}
        </Badge>
      ))}
    </>
  );
}

function Detail(): ReactNode {
  const [process, picked] = [
    useReplay((state) => state.process),
    useReplay((state) => state.picked),
  ];
  if (useReplay(({ packet }) => packet !== undefined)) return <PacketDetail />;
  if (process) return <ProcessDetail process={process} />;
  return (
    <DetailPane what="Line" title={picked?.citation?.stream ?? 'Line'} citation={picked?.citation}>
      <div className="scroll process-detail">
        <pre>{picked?.quote}</pre>
      </div>
    </DetailPane>
  );
}

export interface PlayerProps {
  id: string;
  /** Of two side by side, the one used last takes the shortcuts. */
  hasKeys: boolean;
  actions: ReactNode;
}

export function Player({ id, hasKeys, actions }: PlayerProps): ReactNode {
  const store = useReplayStore();
  const { location, kind, notices, terminals, verdict, plan, lanes } = useReplay(
    ({ recording }) => recording,
  );
  const hasSidebar = useReplay(({ sidebar }) => sidebar !== undefined);
  const hasDetail = useReplay(
    (state) => state.packet !== undefined || state.process !== undefined || isInPane(state),
  );
  const isTelling = useReplay(({ sidebar }) => sidebar === 'story');
  const goal = useReplay((state) => state.goal);
  usePlayback();
  useReplayCommands(hasKeys);
  const above = [
    {
      id: 'path',
      content: isTelling && goal && plan && (
        <ErrorBoundary>
          <Path plan={plan} goal={goal} />
        </ErrorBoundary>
      ),
      minSize: 160,
    },
    {
      id: 'transcript',
      content: lanes.some(({ kind }) => kind === 'transcript') && <Transcript />,
      minSize: 160,
    },
    { id: 'terminals', content: terminals.length > 0 && <Terminals id={id} />, minSize: 160 },
  ];
  const hasAbove = above.some(({ content }) => content);
  const stage = (
    <Split
      id={`${id}-stage`}
      orientation="vertical"
      panes={[
        {
          id: 'terminals',
          content: hasAbove && <Split id={`${id}-above`} panes={above} />,
          minSize: 80,
        },
        {
          id: 'packets',
          content: kind !== 'cast' && <Packets />,
          size: hasAbove ? '48%' : undefined,
          minSize: 80,
        },
      ]}
    />
  );
  const top = (
    <Split
      id={`${id}-top`}
      panes={[
        {
          id: 'sidebar',
          content: hasSidebar && <Sidebar id={id} />,
          size: '24%',
          minSize: 260,
          className: 'side-pane',
        },
        { id: 'stage', content: stage, minSize: 240 },
        {
          id: 'detail',
          content: hasDetail && <Detail />,
          size: '22.5%',
          minSize: 280,
          className: 'side-pane',
        },
      ]}
    />
  );
  const warnings = notices.map((label): Look => ({ tone: 'warn', label }));
  if (verdict?.standing === 'danger') warnings.unshift({ tone: 'danger', label: verdict.sentence });
  const { least, loose, record } = TIMELINE_HEIGHT;
  return (
    <>
      <Toolbar>
        <IconButton
          icon={PanelLeft}
          label="Sidebar"
          pressed={hasSidebar}
          onClick={() => store.setState({ sidebar: hasSidebar ? undefined : 'commands' })}
        />
        <h1 className="truncate" title={location}>
          {baseName(location)}
        </h1>
        <Standing />
        <span className="spacer" />
        {kind === 'record' && (
          <IconButton
            icon={ShieldCheck}
            label="Open in Review"
            onClick={() => showReview(location)}
          />
        )}
        {actions}
      </Toolbar>
      {warnings.length > 0 && (
        <ul className="replay-notices" aria-label="Notices">
          {warnings.map(({ tone, label }) => (
            <li key={label}>
              <ToneIcon tone={tone} size={12} /> {label}
            </li>
          ))}
        </ul>
      )}
      <div className="pane">
        <Split
          id={`${id}-${kind}`}
          orientation="vertical"
          panes={[
            { id: 'top', content: top },
            {
              id: 'timeline',
              content: <Timeline />,
              size: kind === 'record' ? record : loose,
              minSize: least,
            },
          ]}
        />
      </div>
      <FollowStream />
      <FindingDialog />
    </>
  );
}
