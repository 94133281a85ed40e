import {
  Anchor,
  FileCode,
  FolderOpen,
  History,
  Play,
  ScrollText,
  ShieldCheck,
  SquareTerminal,
} from 'lucide-react';
import { type ReactNode, useCallback } from 'react';
import type { Review } from '../../core/analysis/review/details.ts';
import type { Failure } from '../../core/base/errors.ts';
import { formatBytes, formatCount } from '../../core/base/quantities.ts';
import { hasEnded, type RunSummary } from '../../core/format/run/state.ts';
import { assess } from '../../core/verify/words/assess.ts';
import { api, bridge } from '../api/client.ts';
import { useTask } from '../review/use-task.ts';
import { download } from '../ui/download.ts';
import {
  Button,
  baseName,
  CopyButton,
  FailureNotice,
  IconButton,
  type Tone,
  ToneIcon,
  toastFailure,
} from '../ui/index.ts';
import { showDesign, showReplay, showReview } from '../window/navigation.ts';
import { shortPath } from '../window/session.ts';
import { openTerminal, showLogs } from './dock.ts';
import { isCutOff, proofSpans, type RunState } from './fold.ts';
import { plainLine } from './log-text.ts';
import { startRun } from './start-run.ts';

interface OutcomeProps {
  run: RunSummary;
  state: RunState;
}

const PROOF_REFUSALS = ['check-failed', 'containment-finding'];

function RunFailure({ run, state, failure }: OutcomeProps & { failure: Failure }): ReactNode {
  const { stage, guest, log_tail: tail, log_path: logPath, file, line } = failure.details ?? {};
  const isRefusal = PROOF_REFUSALS.includes(failure.code);
  const proofRecord = isRefusal && run.evidence;
  const actions = (
    <>
      {state.status === 'kept' && (
        <Button size="small" icon={SquareTerminal} onClick={() => openTerminal(run.id, guest)}>
          Open a shell{guest && ` on ${guest}`}
        </Button>
      )}
      {file && (
        <Button size="small" icon={FileCode} onClick={() => showDesign(run.path, { file, line })}>
          {baseName(file)}
          {line && `:${line}`}
        </Button>
      )}
      {proofRecord && (
        <Button size="small" icon={History} onClick={() => showReplay(proofRecord)}>
          Replay the proof
        </Button>
      )}
      {state.logs.length > 0 && (
        <Button size="small" icon={ScrollText} onClick={() => showLogs(run.id, guest)}>
          Show the log
        </Button>
      )}
      {logPath && <CopyButton text={logPath} label="Copy the path of the log file" />}
      {stage && (
        <span className="muted">
          {isRefusal ? 'The proof was refused' : 'Failed'} at stage <b>{stage}</b>
          {guest && (
            <>
              {' '}
              on <b>{guest}</b>
            </>
          )}
          {state.status === 'kept' && '. The range is kept up until you stop it.'}
        </span>
      )}
    </>
  );
  // The studio always keeps a failed range and has a button for Replay, so that advice does not apply.
  const hint = failure.hint
    .replace(/[^.]*--keep[^.]*\./, '')
    .replace(/`range-studio open [^`]*`[^.]*\./, '');
  return (
    <FailureNotice failure={{ ...failure, hint }} actions={actions}>
      {tail && (
        <div className="run-log-tail">
          <pre>{tail.trimEnd().split('\n').map(plainLine).join('\n')}</pre>
        </div>
      )}
    </FailureNotice>
  );
}

interface BannerProps {
  tone: Tone;
  title: string;
  detail?: ReactNode;
  /** Never cut short, as the detail may be. */
  note?: string;
  children?: ReactNode;
}

function Banner({ tone, title, detail, note, children }: BannerProps): ReactNode {
  return (
    <div className="run-banner" data-tone={tone} role="status">
      <ToneIcon tone={tone} size={16} />
      <div className="spacer run-banner-text">
        <strong>{title}</strong>
        {detail && <span className="muted truncate">{detail}</span>}
        {note && <span data-testid="run-verdict">{note}</span>}
      </div>
      {children}
    </div>
  );
}

function RecordBanner({ run, state, location }: OutcomeProps & { location: string }): ReactNode {
  const { evidence, binding } = state;
  const gaps = evidence?.gaps ? `${formatCount(evidence.gaps, 'gap')} · ` : '';
  const otherwise =
    run.status === 'reaped'
      ? 'Its owner died, and a sweep closed the record'
      : 'The record was not sealed';
  const isSealed = binding && run.status !== 'reaped';
  const leaseId = run.id;
  const task = useTask<Review>(
    useCallback(
      (signal) => api.records.review({ location, leaseId }, { signal }),
      [location, leaseId],
    ),
  );
  const verdict = task.result && assess(task.result.report);
  const caveat =
    verdict?.standing === 'ok' ? undefined : (verdict?.sentence ?? task.failure?.message);
  return (
    <Banner
      tone={verdict?.standing ?? (task.failure ? 'warn' : 'neutral')}
      note={caveat}
      title={
        isSealed
          ? state.failure && proofSpans(state).length > 0 && !state.board
            ? "The proof's record is sealed"
            : 'Record sealed'
          : otherwise
      }
      detail={
        <>
          {evidence && `${formatBytes(evidence.bytes)} · ${gaps}`}
          <code data-testid="record-location" title={location}>
            {shortPath(location)}
          </code>
        </>
      }
    >
      {bridge && (
        <IconButton
          icon={FolderOpen}
          label="Show in the file manager"
          onClick={() => api.shell.reveal({ path: location }).catch(toastFailure)}
        />
      )}
      <CopyButton text={location} label="Copy the record's path" />
      {isSealed && (
        <IconButton
          icon={Anchor}
          label="Save the binding, which shows a reviewer that this is the original"
          onClick={() =>
            download(
              new Blob([JSON.stringify(binding, null, 2)]),
              `${baseName(location)}.binding.json`,
            )
          }
        />
      )}
      <Button icon={History} onClick={() => showReplay(location)}>
        Replay
      </Button>
      <Button icon={ShieldCheck} variant="primary" onClick={() => showReview(location)}>
        Review
      </Button>
    </Banner>
  );
}

function BuiltBanner({ run, state }: OutcomeProps): ReactNode {
  const built = state.spans
    .filter(({ stage }) => stage === 'capture')
    .map(({ fields }) => fields.guest);
  const passed = formatCount(state.verifications.filter(({ ok }) => ok).length, 'check');
  const chains = proofSpans(state).filter(({ stage }) => stage === 'behavioral').length;
  const proven = chains > 0 ? ` Proven solvable by ${formatCount(chains, 'check script')}.` : '';
  const work = built.length > 0 ? `Built ${built.sort().join(', ')}` : 'No guest had to be rebuilt';
  return (
    <Banner
      tone="ok"
      title="Build succeeded"
      detail={`${state.verifications.length > 0 ? `${work}; ${passed} passed.` : `${work}.`}${proven}`}
    >
      <Button icon={Play} variant="primary" onClick={() => startRun(run.path, 'run')}>
        Run it
      </Button>
    </Banner>
  );
}

/** What came of a run, and what to do next. */
export function Outcome({ run, state }: OutcomeProps): ReactNode {
  const failure = state.failure ?? run.failure;
  const ended = state.status !== undefined && hasEnded(state.status);
  // With the engine gone, each observer's notice would only repeat the failure.
  const notices = isCutOff(state) ? [] : state.notices;
  const location = state.binding?.location ?? run.evidence;
  return (
    <div className="run-outcome">
      {failure && failure.code !== 'cancelled' && (
        <RunFailure run={run} state={state} failure={failure} />
      )}
      {state.interruption && (
        <Banner tone="warn" title={state.interruption.message} note={state.interruption.hint} />
      )}
      {state.status === 'finished' && run.mode === 'build' && (
        <BuiltBanner run={run} state={state} />
      )}
      {run.ended_by === 'time-limit' && (
        <Banner tone="warn" title="The time limit ended this run" />
      )}
      {ended && location && <RecordBanner run={run} state={state} location={location} />}
      {notices.map(({ message }) => (
        <Banner key={message} tone="info" title={message} />
      ))}
    </div>
  );
}
