import { History, ShieldCheck } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import type { Recording } from '../../core/replay/recording.ts';
import { api } from '../api/client.ts';
import { showReplay, showReview, useNavigation } from '../frame/navigation.ts';
import { Split } from '../frame/ViewLayout.tsx';
import { ChooseRecord } from '../review/ChooseRecord.tsx';
import { Pending } from '../review/Pending.tsx';
import { useJob } from '../review/use-job.ts';
import { terminalFontLoaded } from '../terminal/appearance.ts';
import { Badge, Button, baseName, EmptyState, Tabs, Toolbar } from '../ui/index.ts';
import { PacketList } from './PacketList.tsx';
import { ReplayTerminal } from './ReplayTerminal.tsx';
import { Transport } from './Transport.tsx';
import { usePlayhead } from './use-playhead.ts';
import './replay.css';

interface Target {
  location: string;
  wall?: number;
}

function Terminals({
  recording: { terminals },
  wall,
}: {
  recording: Recording;
  wall: number;
}): ReactNode {
  const [chosen, choose] = useState<string>();
  const session = terminals.find(({ name }) => name === chosen) ?? terminals[0];
  if (!session) return <EmptyState title="No terminal was opened in this run" />;
  const tabs = terminals.map(({ name, guest }) => ({
    id: name,
    label: guest && !name.startsWith(guest) ? `${name} on ${guest}` : name,
  }));
  return (
    <Tabs label="Terminal sessions" tabs={tabs} value={session.name} onChange={choose}>
      <ReplayTerminal key={session.name} session={session} wall={wall} />
    </Tabs>
  );
}

function Player({ recording, target }: { recording: Recording; target: Target }): ReactNode {
  const playhead = usePlayhead(recording.start, recording.end, target);
  const panes = [
    { id: 'terminals', content: <Terminals recording={recording} wall={playhead.wall} /> },
    {
      id: 'packets',
      content: <PacketList recording={recording} playhead={playhead} />,
      size: '42%',
    },
  ];
  return (
    <>
      {recording.notices.length > 0 && (
        <p className="replay-notices">{recording.notices.join(' ')}</p>
      )}
      <div className="pane">
        <Split id="replay" orientation="vertical" panes={panes} />
      </div>
      <Transport recording={recording} playhead={playhead} />
    </>
  );
}

function RecordReplay({ target }: { target: Target }): ReactNode {
  const job = useJob<Recording>(
    useCallback(
      (signal) => terminalFontLoaded().then(() => api.replay.open(target, { signal })),
      [target],
    ),
  );
  const integrity = job.result?.badges.integrity;
  return (
    <div className="pane">
      <Toolbar title={baseName(target.location)}>
        {integrity && <Badge tone={integrity === 'intact' ? 'ok' : 'danger'}>{integrity}</Badge>}
        {job.result?.badges.anchor === 'mismatch' && (
          <Badge tone="danger">not the record that this machine sealed</Badge>
        )}
        <span className="spacer" />
        <Button icon={ShieldCheck} onClick={() => showReview(target.location)}>
          Open in Review
        </Button>
      </Toolbar>
      {job.result ? (
        <Player recording={job.result} target={target} />
      ) : (
        <Pending job={job} title="Reading the record…" />
      )}
    </div>
  );
}

export default function ReplayView(): ReactNode {
  const target = useNavigation(({ replay }) => replay);
  if (target) return <RecordReplay key={target.location} target={target} />;
  return <ChooseRecord icon={History} title="Replay a run" show={showReplay} />;
}
