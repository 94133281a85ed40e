import { Flag } from 'lucide-react';
import { type ReactNode, useEffect, useId, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import { api } from '../api/client.ts';
import { Button, Dialog, Field, Form, Select } from '../ui/index.ts';
import { startRun } from './start-run.ts';
import './play.css';

export type Playable = Awaited<ReturnType<typeof api.workspace.challenges>>;

const LIMITS_IN_MINUTES = [5, 15, 30, 60, 120, 240];

/** The challenges of a range on disk. A range that has since moved or broken has none to offer. */
export function useChallenges(path: string): Playable {
  const [challenges, setChallenges] = useState<Playable>([]);
  useEffect(() => {
    api.workspace.challenges({ path }).then(setChallenges, () => setChallenges([]));
  }, [path]);
  return challenges;
}

interface PlayDialogProps {
  path: string;
  challenges: Playable;
  /** The id of the one to offer first. */
  suggested?: string;
  onClose(): void;
}

export function PlayDialog({ path, challenges, suggested, onClose }: PlayDialogProps): ReactNode {
  const [chosen, setChosen] = useState(suggested ?? challenges[0]?.id);
  const [minutes, setMinutes] = useState(0);
  const form = useId();
  function play(): void {
    onClose();
    void startRun(path, 'run', { challenge: chosen, timeLimitSeconds: minutes * 60 || undefined });
  }
  return (
    <Dialog
      title="Play a challenge"
      description="The range boots with fresh secrets, and terminals open only on the foothold, the guest where you start."
      width={560}
      onClose={onClose}
      hasCancel
      footer={
        <Button type="submit" form={form} variant="primary" icon={Flag}>
          Start
        </Button>
      }
    >
      <Form id={form} className="play" onSubmit={play}>
        <div className="play-choices" role="radiogroup" aria-label="Challenge">
          {challenges.map(({ id, prompt, goals }) => (
            <label key={id}>
              <input
                type="radio"
                name="challenge"
                checked={id === chosen}
                onChange={() => setChosen(id)}
              />
              <strong className="mono truncate">{id}</strong>
              <small className="faint">{formatCount(goals, 'goal')}</small>
              <span className="muted">{prompt.split('\n\n')[0]}</span>
            </label>
          ))}
        </div>
        <Field label="Time limit" hint="When time runs out, the run is scored as it stands.">
          <Select value={minutes} onValue={(value) => setMinutes(Number(value))}>
            <option value={0}>None</option>
            {LIMITS_IN_MINUTES.map((limit) => (
              <option key={limit} value={limit}>
                {limit < 60 ? formatCount(limit, 'minute') : formatCount(limit / 60, 'hour')}
              </option>
            ))}
          </Select>
        </Field>
      </Form>
    </Dialog>
  );
}
