import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Step } from '../../core/engagement/progress.ts';
import type { Activity, WatchedEngagement } from '../../core/engagement/steps.ts';
import { Button, FailureNotice, Spinner } from '../ui/index.ts';
import { showReview, showRun } from '../window/navigation.ts';
import { focusCommand } from './CommandForm.tsx';
import { SealVault } from './SealVault.tsx';
import { askToTearDown, takeStep } from './take-step.ts';

const WORDS: Record<Step, { label: string; next: string }> = {
  provision: { label: 'Provision', next: "provision, which builds each clone's image." },
  start: { label: 'Start', next: 'start the clones. They stay up while the studio is open.' },
  connect: { label: 'Connect', next: 'connect, which opens the links that the scope declares.' },
  work: { label: 'Work', next: 'run a command below, from the command line or through an agent.' },
  collect: {
    label: 'Collect',
    next: "when the work is done, collect each clone's ~/evidence and its ground truth.",
  },
  teardown: { label: 'Tear down', next: 'tear down, which collects and then removes the clones.' },
  seal: { label: 'Seal…', next: 'seal the journal into a signed vault.' },
  open: { label: 'Open the vault', next: 'open the vault as a reviewer will, and hand it over.' },
};

const DOING: Record<Activity['step'], string> = {
  provision: 'Provisioning',
  start: 'Starting',
  connect: 'Connecting',
  disconnect: 'Disconnecting',
  collect: 'Collecting',
  stop: 'Collecting and stopping',
  teardown: 'Tearing down',
  seal: 'Sealing',
};

function possibleSteps(engagement: WatchedEngagement): Record<Step, boolean> {
  const { clones, links, holds_links, vault, damage } = engagement;
  const some = (state: string): boolean => clones.some((clone) => clone.state === state);
  return {
    provision: some('unprovisioned'),
    start: some('stopped') && !some('unprovisioned'),
    connect: holds_links || (links === 'closed' && some('running')),
    work: some('running'),
    collect: some('running'),
    teardown: some('running') || some('stopped'),
    seal: !damage && !vault?.is_current,
    open: vault !== null,
  };
}

function Failed({ id, activity }: { id: string; activity: Activity }): ReactNode {
  const { step, clone, failure, run } = activity;
  if (!failure || ['cancelled', 'folder-not-trusted'].includes(failure.code)) return null;
  const actions = (
    <>
      {failure.code === 'collect-failed' && step !== 'seal' && (
        <Button variant="danger" onClick={() => takeStep(id, { step, clone, collect: false })}>
          Give up the files and go on
        </Button>
      )}
      {run && <Button onClick={() => showRun(run)}>Show the log</Button>}
    </>
  );
  return <FailureNotice failure={failure} actions={actions} />;
}

function Status({ engagement }: { engagement: WatchedEngagement }): ReactNode {
  const { activity, next, vault, damage } = engagement;
  if (activity && !activity.failure) {
    const { step, clone, stage, run } = activity;
    return (
      <p className="actions" role="status">
        <Spinner /> {[DOING[step], clone].join(' ').trim()}… <span className="faint">{stage}</span>
        {run && (
          <button type="button" className="link" onClick={() => showRun(run)}>
            Show the log
          </button>
        )}
      </p>
    );
  }
  const isUnsealable = next === 'seal' && damage;
  return (
    <p role="status">
      <b>Next:</b> {isUnsealable ? 'restore the journal, then seal it.' : WORDS[next].next}
      {next === 'open' && <code className="faint engagement-vault">{vault?.path}</code>}
    </p>
  );
}

/** Every step in order, the next one marked. Any other can be taken whenever it makes sense. */
export function Steps({ engagement }: { engagement: WatchedEngagement }): ReactNode {
  const { id, next, activity, links, holds_links, vault } = engagement;
  const [isSealing, setSealing] = useState(false);
  const isBusy = activity !== null && !activity.failure;
  const possible = possibleSteps(engagement);
  const take = (step: Step): unknown => {
    if (step === 'work') return focusCommand();
    if (step === 'teardown') return askToTearDown(id);
    if (step === 'seal') return setSealing(true);
    if (step === 'open') return vault && showReview(vault.path);
    return takeStep(id, { step: step === 'connect' && holds_links ? 'disconnect' : step });
  };
  const labelOf = (step: Step): string => {
    if (step !== 'connect' || links !== 'open') return WORDS[step].label;
    return holds_links ? 'Disconnect' : 'Connected';
  };
  const steps = (Object.keys(WORDS) as Step[]).filter(
    (step) => step !== 'connect' || links !== 'none',
  );
  return (
    <section className="review-card" aria-label="Steps">
      <ol className="engagement-steps">
        {steps.map((step, index) => (
          <li key={step} aria-current={step === next ? 'step' : undefined}>
            {index > 0 && <ChevronRight size={13} className="faint" aria-hidden />}
            <Button
              variant={step === next ? 'primary' : 'default'}
              disabled={isBusy || !possible[step]}
              onClick={() => take(step)}
            >
              {labelOf(step)}
            </Button>
          </li>
        ))}
      </ol>
      <Status engagement={engagement} />
      {activity && <Failed id={id} activity={activity} />}
      {isSealing && <SealVault id={id} onClose={() => setSealing(false)} />}
    </section>
  );
}
