import {
  ArrowLeft,
  ArrowRight,
  Bot,
  Cpu,
  FileKey,
  Flag,
  type LucideIcon,
  SquareTerminal,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { Step } from '../../../core/analysis/story/types.ts';
import { attemptText } from '../../../core/analysis/story/words.ts';
import { Badge, FailureNotice, Spinner } from '../../ui/index.ts';
import { useAnswer } from '../ask.ts';
import { pickStep } from '../pick.ts';
import { type GoalKey, useReplay, useReplayStore } from '../replay-state.ts';
import { offsetText } from '../time-text.ts';

const ICONS: Record<Step['kind'], LucideIcon> = {
  message: Bot,
  command: SquareTerminal,
  process: Cpu,
  connection: ArrowRight,
  file: FileKey,
  submission: Flag,
};

/** What follows the first colon of a command or a process is a command line. */
function Words({ kind, text }: Step): ReactNode {
  const colon = kind === 'command' || kind === 'process' ? text.indexOf(': ') : -1;
  if (colon < 0) return <span className="step-text">{text}</span>;
  return (
    <span className="step-text">
      {text.slice(0, colon)} <code>{text.slice(colon + 2)}</code>
    </span>
  );
}

function StepRow({ goal, place, step }: { goal: GoalKey; place: number; step: Step }): ReactNode {
  const store = useReplayStore();
  const { kind, wall, guest, basis, doubt, cites, hop, quote } = step;
  const start = useReplay(({ recording }) => recording.start);
  const isAhead = useReplay((state) => state.wall < wall);
  const isPicked = useReplay(
    ({ picked }) =>
      picked?.subject.kind === 'step' &&
      picked.subject.goal === goal.id &&
      picked.subject.step === place,
  );
  const Icon = hop?.isReturn ? ArrowLeft : ICONS[kind];
  return (
    <li data-basis={basis}>
      <button
        type="button"
        className="step"
        title={quote}
        data-testid={`step-${kind}`}
        data-kind={kind}
        data-ahead={isAhead}
        aria-current={isPicked || undefined}
        onClick={() => pickStep(store, goal, place, step)}
      >
        <Icon size={13} aria-hidden />
        <span>
          <Words {...step} />
          <small className="faint">
            <time className="numeric">{offsetText(wall - start)}</time>
            {guest && ` · ${guest}`}
            {basis === 'inferred' && <Badge tone="warn">inferred</Badge>}
            {cites.some(({ verified }) => !verified) && <Badge tone="danger">unverified</Badge>}
          </small>
          {doubt && <small className="muted">{doubt}</small>}
        </span>
      </button>
    </li>
  );
}

export function Steps({ goal }: { goal: GoalKey }): ReactNode {
  const { answer, query, failure } = useAnswer('story', {
    challenge: goal.challenge,
    goal: goal.id,
  });
  if (failure) return <FailureNotice failure={failure} />;
  if (!answer || query?.goal !== goal.id) return <Spinner size={12} />;
  const { steps, attempts, unknowns } = answer;
  const inferred = steps.filter(({ basis }) => basis === 'inferred').length;
  return (
    <div className="goal-story">
      {steps.length > 0 && (
        <p className="faint" data-testid="story-basis">
          {inferred === 0
            ? `All ${steps.length} steps were observed.`
            : `${inferred} of ${steps.length} steps are inferred.`}
        </p>
      )}
      <ol className="steps" aria-label={`Steps to ${goal.id}`}>
        {steps.map((step, place) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two steps can be alike in every way shown.
          <StepRow key={place} goal={goal} place={place} step={step} />
        ))}
      </ol>
      {unknowns.map((text) => (
        <p key={text} className="muted">
          {text}
        </p>
      ))}
      {attempts.map(attemptText).map((text) => (
        <p key={text} className="faint" data-testid="attempt">
          {text}
        </p>
      ))}
    </div>
  );
}
