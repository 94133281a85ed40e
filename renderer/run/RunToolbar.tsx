import { ClipboardList, Flag, Network, RotateCw, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatElapsed } from '../../core/base/quantities.ts';
import { hasEnded, type RunSummary } from '../../core/format/run/state.ts';
import { api } from '../api/client.ts';
import { engagementOfRun, showEngagement } from '../engagements/chosen.ts';
import { Badge, Button, formatDateTime, Toolbar, toastFailure } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { showDesign, showReplay, showReview } from '../window/navigation.ts';
import { statusLook } from './labels.ts';
import { PlayDialog, useChallenges } from './PlayDialog.tsx';
import { startRun } from './start-run.ts';
import { useNow } from './use-now.ts';

/** What ending a run is called, in the palette and on its button. */
const ENDINGS = {
  cancel: { title: 'Cancel', label: 'Cancel' },
  score: { title: 'Finish, score and seal the record', label: 'Finish and score' },
  stop: { title: 'Stop the range and seal its record', label: 'Stop' },
};

export function RunToolbar({ run }: { run: RunSummary }): ReactNode {
  const [isStopping, setStopping] = useState(false);
  const { id, status, path, mode, evidence, challenge } = run;
  const challenges = useChallenges(path);
  const [isChoosing, setChoosing] = useState(false);
  const ended = hasEnded(status);
  const now = useNow(!ended);
  const { tone, label } = statusLook(run);
  const cancels = !['running', 'kept', 'stopping'].includes(status);
  const againLabel = mode === 'build' ? 'Build again' : challenge ? 'Play again' : 'Run again';
  const scores = challenge !== undefined && !cancels && status !== 'kept';
  const ending = ENDINGS[cancels ? 'cancel' : scores ? 'score' : 'stop'];
  const canPlay = ended && challenges.length > 0;

  const stop = async (): Promise<void> => {
    setStopping(true);
    await api.runs.stop({ id }).catch(toastFailure);
    setStopping(false);
  };
  const again = async (): Promise<void> => {
    if (status === 'kept') await stop();
    await startRun(path, mode, { challenge, timeLimitSeconds: run.time_limit_s });
  };
  // A clone is started from Engage, so that its journal has it.
  const engagement = engagementOfRun(run);
  const canRepeat = !engagement && (ended || status === 'kept');
  useCommands([
    { id: 'run.stop', title: ending.title, shortcut: 'Mod+Shift+X', disabled: ended, run: stop },
    { id: 'run.again', title: againLabel, disabled: !canRepeat, run: again },
    {
      id: 'run.reverify',
      title: 'Build, and check every guest again',
      disabled: !ended || Boolean(engagement),
      run: () => startRun(path, 'build', { reverify: true }),
    },
    { id: 'run.play', title: 'Play a challenge', disabled: !canPlay, run: () => setChoosing(true) },
    { id: 'run.design', title: 'Show this range in Design', run: () => showDesign(path) },
    {
      id: 'run.replay',
      title: 'Replay this run',
      disabled: !evidence,
      run: () => evidence && showReplay(evidence),
    },
    {
      id: 'run.review',
      title: "Review this run's record",
      disabled: !evidence,
      run: () => evidence && showReview(evidence),
    },
  ]);

  return (
    <Toolbar title={run.range}>
      <Badge tone={tone} data-testid="run-status" data-value={status}>
        {label}
      </Badge>
      <span className="muted numeric">{formatElapsed((run.ended ?? now) - run.started)}</span>
      <span className="faint truncate run-origin">
        <code>{run.project}</code> · {formatDateTime(run.started)}
      </span>
      <span className="spacer" />
      {engagement ? (
        <Button variant="ghost" icon={ClipboardList} onClick={() => showEngagement(engagement)}>
          Show in Engage
        </Button>
      ) : (
        <Button variant="ghost" icon={Network} onClick={() => showDesign(path)}>
          Edit
        </Button>
      )}
      {canPlay && (!challenge || challenges.length > 1) && (
        <Button icon={Flag} onClick={() => setChoosing(true)}>
          Play…
        </Button>
      )}
      {isChoosing && (
        <PlayDialog
          path={path}
          challenges={challenges}
          suggested={challenge}
          onClose={() => setChoosing(false)}
        />
      )}
      {canRepeat && (
        <Button icon={RotateCw} disabled={isStopping} onClick={again}>
          {againLabel}
        </Button>
      )}
      {!ended && (
        <Button
          variant={scores ? 'primary' : 'danger'}
          icon={scores ? Flag : Square}
          busy={isStopping || status === 'stopping'}
          // It appears under the second click of a double click on the button that starts a run.
          onClick={({ detail }) => detail < 2 && stop()}
        >
          {engagement && ending === ENDINGS.stop ? 'Collect and stop' : ending.label}
        </Button>
      )}
    </Toolbar>
  );
}
