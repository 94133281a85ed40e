import { Disc, FileClock } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { hasEnded, type RunSummary } from '../../core/runtime/run-events.ts';
import { api, useConnection } from '../api/client.ts';
import { statusLook } from '../run/labels.ts';
import { useRunState } from '../run/run-state-store.ts';
import { useRuns } from '../run/runs-store.ts';
import {
  Button,
  Dialog,
  FailureNotice,
  formatBytes,
  formatCount,
  ToneIcon,
  Tooltip,
} from '../ui/index.ts';
import { uploadedPaths } from './DropTarget.tsx';
import { showRun, useNavigation } from './navigation.ts';
import { useSession } from './session.ts';

type EngineStatus = Awaited<ReturnType<typeof api.engine.status>>;

const ENGINE_POLL_MS = 10_000;
const MOST_RANGES_SHOWN = 3;
const engineTones = { ready: 'ok', idle: 'neutral', unavailable: 'warn' } as const;

function Engine({ runStatuses }: { runStatuses: string }): ReactNode {
  const [status, setStatus] = useState<EngineStatus>();
  const [explaining, setExplaining] = useState(false);
  const connection = useConnection().state;
  // biome-ignore lint/correctness/useExhaustiveDependencies: a run may just have started an engine.
  useEffect(() => {
    if (connection !== 'connected') return;
    const look = (): void => void api.engine.status().then(setStatus, () => setStatus(undefined));
    look();
    const polling = setInterval(look, ENGINE_POLL_MS);
    return () => clearInterval(polling);
  }, [connection, runStatuses, explaining]);

  const content = (
    <>
      <ToneIcon tone={status ? engineTones[status.state] : 'neutral'} size={12} />
      <span className="truncate">{status?.summary ?? 'Looking for an engine…'}</span>
    </>
  );
  if (!status?.failure) return <span className="status-item">{content}</span>;
  const close = (): void => setExplaining(false);
  return (
    <>
      <button type="button" className="status-item" onClick={() => setExplaining(true)}>
        {content}
        <span className="link">How to fix</span>
      </button>
      <Dialog
        open={explaining}
        title="No engine to run ranges on"
        description="Designing, replaying and verifying work without one."
        onClose={close}
        footer={<Button onClick={close}>Close</Button>}
      >
        <FailureNotice failure={status.failure} />
      </Dialog>
    </>
  );
}

function LiveRange({ run }: { run: RunSummary }): ReactNode {
  const evidence = useRunState(run.id, (state) => state.evidence);
  const { tone, label } = statusLook(run);
  return (
    <button type="button" className="status-item" onClick={() => showRun(run.id)}>
      <ToneIcon tone={tone} size={12} />
      {run.range}: {label.toLowerCase()}
      {evidence && (
        <>
          <Disc size={12} className="tone-icon" data-tone="danger" aria-hidden />
          recording {formatBytes(evidence.bytes)}
          {evidence.gaps > 0 && `, ${formatCount(evidence.gaps, 'gap')}`}
        </>
      )}
    </button>
  );
}

function TemporaryCopy(): ReactNode {
  const path = useNavigation(({ view, design }) => (view === 'design' ? design?.path : undefined));
  if (!uploadedPaths.some((folder) => path?.startsWith(folder))) return null;
  return (
    <Tooltip
      side="top"
      label="A browser can only upload what you drop. To edit the original, use Open."
    >
      <span className="status-item tone-icon" data-tone="warn">
        <FileClock size={12} aria-hidden />
        Temporary copy: edits are lost when the server stops
      </span>
    </Tooltip>
  );
}

export function StatusBar(): ReactNode {
  const live = useRuns().filter((run) => !hasEnded(run.status));
  const unshown = live.length - MOST_RANGES_SHOWN;
  return (
    <footer className="status-bar">
      <Engine runStatuses={live.map((run) => run.status).join()} />
      {live.length === 0 && <span className="status-item">No range is running</span>}
      {live.slice(0, MOST_RANGES_SHOWN).map((run) => (
        <LiveRange key={run.id} run={run} />
      ))}
      {unshown > 0 && <span className="status-item">and {unshown} more</span>}
      <span className="spacer" />
      <TemporaryCopy />
      <span className="status-item">Range Studio {useSession().version}</span>
    </footer>
  );
}
