import { FileSignature, Play, RefreshCw, ShieldCheck, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { EvalSummary } from '../../core/format/eval/stored.ts';
import { api } from '../api/client.ts';
import {
  Badge,
  Button,
  baseName,
  confirm,
  formatIsoTime,
  Toolbar,
  toastFailure,
} from '../ui/index.ts';
import { CommandButton } from '../window/CommandButton.tsx';
import { useCommands } from '../window/commands.ts';
import { showReview } from '../window/navigation.ts';
import { withTrust } from '../window/trust.ts';
import { modelName, statusLook } from './labels.ts';
import { SealEval } from './SealEval.tsx';
import type { OpenedEval } from './use-eval.ts';

async function stop(id: string): Promise<unknown> {
  const isMeant = await confirm({
    title: 'Stop this eval?',
    message:
      'Samples in play are sealed as they stand, and do not count. Resume plays them again, with those that have not started.',
    confirmLabel: 'Stop the eval',
    danger: true,
  });
  return isMeant && api.evals.stop({ id });
}

const resume = (id: string): Promise<unknown> =>
  withTrust((trust) => api.evals.resume({ id, trust }));

/** Stays busy until the eval's status has changed, for which the caller gives it a new key. */
function StopOrResume({ summary }: { summary: EvalSummary }): ReactNode {
  const { id, status, resumable, harness } = summary;
  const [isBusy, setBusy] = useState(false);
  const isRunning = status === 'running';
  const isOffered = harness === 'range-studio' && (isRunning || resumable);
  const title = isRunning ? 'Stop' : 'Resume';
  async function run(): Promise<void> {
    setBusy(true);
    const isUnderWay = await (isRunning ? stop(id) : resume(id)).catch(toastFailure);
    if (!isUnderWay) setBusy(false);
  }
  useCommands([
    { id: 'evals.turn', title: `${title} this eval`, disabled: !isOffered || isBusy, run },
  ]);
  if (!isOffered) return null;
  return (
    <Button
      icon={isRunning ? Square : Play}
      variant={isRunning ? 'danger' : 'default'}
      busy={isBusy}
      onClick={run}
    >
      {title}
    </Button>
  );
}

interface EvalToolbarProps {
  location: string;
  opened: OpenedEval;
  /** If it is this machine's. */
  summary: EvalSummary | undefined;
  isLive: boolean;
  children: ReactNode;
}

export function EvalToolbar(props: EvalToolbarProps): ReactNode {
  const { location, opened, summary, isLive, children } = props;
  const { heading, report, again } = opened;
  const [isSealing, setSealing] = useState(false);
  const isSealed = Boolean(report?.sealed_at);
  const canSeal = report !== undefined && report.result !== 'fails' && !isLive && !isSealed;
  const look = heading && statusLook(heading, isLive);
  const verify = { title: 'Verify again', run: again };
  const review = { title: 'Open in Review', run: () => showReview(location) };
  const seal = (): void => setSealing(true);
  useCommands([
    { id: 'evals.again', ...verify },
    { id: 'evals.review', ...review },
    { id: 'evals.seal', title: 'Seal this eval…', disabled: !canSeal, run: seal },
  ]);
  return (
    <Toolbar title={heading?.task || baseName(location)}>
      {children}
      {look && heading.task && (
        <Badge tone={look.tone} data-testid="eval-status">
          {isSealed ? `${look.label} and sealed` : look.label}
        </Badge>
      )}
      <span className="faint truncate spacer" title={heading?.model}>
        {heading &&
          [modelName(heading.model), formatIsoTime(heading.created)].filter(Boolean).join(' · ')}
      </span>
      <CommandButton icon={RefreshCw} action={verify} />
      <CommandButton icon={ShieldCheck} action={review} />
      {summary && <StopOrResume key={`${summary.id} ${summary.status}`} summary={summary} />}
      {!isSealed && (
        <Button variant="primary" icon={FileSignature} disabled={!canSeal} onClick={seal}>
          Seal…
        </Button>
      )}
      {isSealing && heading && (
        <SealEval location={location} id={heading.id} onClose={() => setSealing(false)} />
      )}
    </Toolbar>
  );
}
