import { ClipboardList, Plus, ShieldCheck } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import type { WatchedEngagement } from '../../core/engagement/steps.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import {
  Button,
  EmptyState,
  IconButton,
  ListRow,
  Section,
  ToneIcon,
  Toolbar,
  toastFailure,
} from '../ui/index.ts';
import { choosePath } from '../window/choose-path.ts';
import { useCommands, useViewIsActive } from '../window/commands.ts';
import { showReview } from '../window/navigation.ts';
import { ViewLayout } from '../window/ViewLayout.tsx';
import { useChosenEngagement } from './chosen.ts';
import { EngagementPage, EngagementScope } from './EngagementPage.tsx';
import '../review/review.css';
import './engagements.css';

const EXAMPLE = 'shop-lab';

function useEngagements(): WatchedEngagement[] | undefined {
  const [engagements, setEngagements] = useState<WatchedEngagement[]>();
  const isActive = useViewIsActive();
  useEffect(() => {
    if (!isActive) return;
    return follow({
      open: (signal) => api.engagements.watch(undefined, { signal }),
      each: setEngagements,
    });
  }, [isActive]);
  return engagements;
}

function EngagementRow({
  engagement,
  ...row
}: {
  engagement: WatchedEngagement;
  selected: boolean;
  onClick(): void;
}): ReactNode {
  const { id, clones, pending, damage } = engagement;
  const running = clones.filter(({ state }) => state === 'running').length;
  const tone = pending.length > 0 ? 'warn' : running > 0 ? 'ok' : 'neutral';
  const waiting = pending.length > 0 ? `, ${formatCount(pending.length, 'request')}` : '';
  return (
    <ListRow
      {...row}
      icon={<ToneIcon tone={damage ? 'danger' : tone} />}
      detail={`${running} of ${clones.length} running${waiting}`}
    >
      {id}
    </ListRow>
  );
}

export default function EngagementsView(): ReactNode {
  const engagements = useEngagements();
  const [chosen, choose] = useChosenEngagement();
  const engagement = engagements?.find(({ id }) => id === chosen) ?? engagements?.[0];
  const define = async (manifest: string | undefined): Promise<void> => {
    if (manifest) await api.engagements.define({ manifest }).then(choose, toastFailure);
  };
  const defineFromFile = (): Promise<void> => choosePath('file').then(define, toastFailure);
  const verify = (): void => engagement && showReview(engagement.evidence);
  useCommands([
    { id: 'engagements.define', title: 'Define an engagement…', run: defineFromFile },
    { id: 'engagements.verify', title: 'Verify this journal', run: verify, disabled: !engagement },
  ]);
  if (!engagements) return null;
  if (!engagement) {
    const actions = (
      <>
        <Button variant="primary" onClick={() => define(EXAMPLE)}>
          Define the example engagement
        </Button>
        <Button onClick={defineFromFile}>Open a manifest…</Button>
      </>
    );
    return (
      <EmptyState icon={ClipboardList} title="No engagement yet" actions={actions}>
        An engagement is authorized work on a few guests of its own, called clones. You say which
        may reach each other and which commands need approval, and all that is done goes in a
        journal.
      </EmptyState>
    );
  }
  const toolbar = (
    <Toolbar title={engagement.id}>
      <code className="faint truncate spacer">{engagement.file}</code>
      <Button icon={ShieldCheck} onClick={verify}>
        Verify the journal
      </Button>
    </Toolbar>
  );
  const sidebar = (
    <div className="scroll">
      <Section
        title="Engagements"
        actions={<IconButton icon={Plus} label="Define an engagement…" onClick={defineFromFile} />}
      >
        {engagements.map((one) => (
          <EngagementRow
            key={one.id}
            engagement={one}
            selected={one === engagement}
            onClick={() => choose(one.id)}
          />
        ))}
      </Section>
    </div>
  );
  return (
    <ViewLayout
      id="engagements"
      toolbar={toolbar}
      sidebar={sidebar}
      sizes={{ sidebar: '14%', inspector: '19%' }}
      inspector={<EngagementScope engagement={engagement} />}
    >
      <EngagementPage key={engagement.id} engagement={engagement} />
    </ViewLayout>
  );
}
