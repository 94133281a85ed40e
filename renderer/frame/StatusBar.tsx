import { ChevronsUpDown, Disc } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { formatBytes, formatCount } from '../../core/base/quantities.ts';
import { hasEnded, type RunSummary } from '../../core/format/run/state.ts';
import { useConnection } from '../api/client.ts';
import { statusLook } from '../run/labels.ts';
import { useRunState } from '../run/run-state-store.ts';
import { ToneIcon, Tooltip } from '../ui/index.ts';
import { showRun } from '../window/navigation.ts';
import { useRuns } from '../window/runs-store.ts';
import { useSession } from '../window/session.ts';
import { EngineChooser } from './EngineChooser.tsx';
import { pollInterval, refreshEngine, showEngineChooser, useEngine } from './engine-status.ts';

const MOST_RANGES_SHOWN = 3;
const engineTones = { ready: 'ok', idle: 'neutral', lost: 'danger', unavailable: 'warn' } as const;

function Engine({ runStatuses }: { runStatuses: string }): ReactNode {
  const { status, isChoosing } = useEngine();
  const connection = useConnection().state;
  const drawn = useSession((session) => session.drawn);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a run may just have started or lost an engine.
  useEffect(() => {
    if (drawn && connection === 'connected') void refreshEngine();
  }, [drawn, connection, runStatuses]);
  const interval = connection === 'connected' && pollInterval(status);
  useEffect(() => {
    if (!interval) return;
    const polling = setInterval(refreshEngine, interval);
    return () => clearInterval(polling);
  }, [interval]);

  return (
    <>
      <Tooltip side="top" label="Choose where ranges run">
        <button
          type="button"
          className="status-item"
          data-engine={status?.state}
          aria-haspopup="dialog"
          onClick={() => showEngineChooser()}
        >
          <ToneIcon tone={status ? engineTones[status.state] : 'neutral'} size={12} />
          <span className="truncate">{status?.summary ?? 'Looking for an engine…'}</span>
          {status?.state === 'unavailable' && <span className="link">How to fix</span>}
          <ChevronsUpDown size={11} aria-hidden />
        </button>
      </Tooltip>
      {isChoosing && <EngineChooser />}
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
      <span className="status-item">Range Studio {useSession().version}</span>
    </footer>
  );
}
