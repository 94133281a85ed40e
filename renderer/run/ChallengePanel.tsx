import { type FormEvent, type ReactNode, useState } from 'react';
import { formatCount, formatElapsed } from '../../core/base/quantities.ts';
import type { BoardGoal, Scoreboard } from '../../core/format/streams/challenge.ts';
import { MAX_CANDIDATES, type SubmissionReply } from '../../core/format/streams/submissions.ts';
import { api } from '../api/client.ts';
import { authorsPrompt } from '../score/prompt.ts';
import { GoalHead, ScoredGoals, ScoreHead, ScoreMeter } from '../score/Score.tsx';
import { Button, Form, type Look, TextField, toastFailure } from '../ui/index.ts';
import { readKept, useKept } from '../window/kept.ts';
import { useNow } from './use-now.ts';

function liveLook({ status, kind, attempts }: BoardGoal): Look {
  if (status === 'achieved') return { tone: 'ok', label: status };
  if (kind === 'observed') return { tone: 'neutral', label: 'judged at the end' };
  if (attempts === 0) return { tone: 'neutral', label: 'unattempted' };
  if (kind === 'graded') return { tone: 'info', label: 'graded at the end' };
  const tone = attempts < MAX_CANDIDATES ? 'warn' : 'danger';
  return { tone, label: `${attempts} of ${MAX_CANDIDATES} tries used` };
}

function SubmissionForm({ id, goal }: { id: string; goal: BoardGoal }): ReactNode {
  const key = `goal:${id}:${goal.id}`;
  const [value, setValue] = useKept(key, '');
  const [reply, setReply] = useState<SubmissionReply>();
  const [isSending, setSending] = useState(false);
  async function submit(event: FormEvent): Promise<void> {
    if (isSending || !value.trim()) return;
    const form = event.currentTarget;
    const board = form.closest('section');
    setSending(true);
    const answer = await api.runs.submit({ id, goal: goal.id, value }).catch(toastFailure);
    setSending(false);
    if (!answer) return;
    setReply(answer);
    // More may have been typed while it was judged.
    if (readKept(key) === value || answer.outcome === 'achieved') setValue('');
    // This form is about to go, and would take the focus with it.
    if (answer.outcome !== 'achieved' || !board?.contains(document.activeElement)) return;
    const fields = [...board.querySelectorAll<HTMLElement>('.run-submission > .input')];
    (fields.find((field) => !form.contains(field)) ?? board).focus();
  }
  const field = {
    'aria-label': `Value for ${goal.id}`,
    value,
    onChange: ({ target }: { target: { value: string } }) => setValue(target.value),
  };
  return (
    <Form className="goal-body" onSubmit={submit}>
      <div className="run-submission">
        {goal.kind === 'graded' ? (
          <textarea className="input" rows={3} placeholder="Your report" {...field} />
        ) : (
          <TextField mono placeholder="Paste what you found" {...field} />
        )}
        <Button type="submit" aria-label={`Submit ${goal.id}`} disabled={!value.trim()}>
          Submit
        </Button>
      </div>
      <p className="muted" role="status">
        {reply?.message.split('\n')[0]}
      </p>
    </Form>
  );
}

function TimeLeft({ deadline }: { deadline: number }): ReactNode {
  const now = useNow(true);
  return <span className="muted numeric">{formatElapsed(deadline - now)} left</span>;
}

interface ChallengePanelProps {
  id: string;
  board: Scoreboard;
  /** Whether submissions are taken. */
  isOpen: boolean;
  deadline?: number;
  onTrace?(goal: string): void;
}

function LiveBoard({ id, board, isOpen, deadline }: ChallengePanelProps): ReactNode {
  const { goals, started } = board;
  const achieved = goals.filter(({ status }) => status === 'achieved').length;
  const parts = goals.map((goal) => ({ ...goal, credit: Number(goal.status === 'achieved') }));
  return (
    <>
      <div className="score">
        <div className="score-line">
          <strong role="status" data-testid="progress">
            {achieved} of {formatCount(goals.length, 'goal')} achieved
          </strong>
          <span className="spacer" />
          {isOpen && deadline && <TimeLeft deadline={deadline} />}
        </div>
        <ScoreMeter parts={parts} />
      </div>
      <ul className="goals" aria-label="Goals">
        {goals.map((goal) => (
          <li key={goal.id} data-testid={`goal-${goal.id}`}>
            <GoalHead
              goal={goal}
              look={liveLook(goal)}
              elapsed={goal.wall && goal.wall - started}
            />
            {isOpen && goal.kind !== 'observed' && goal.status !== 'achieved' && (
              <SubmissionForm id={id} goal={goal} />
            )}
          </li>
        ))}
      </ul>
    </>
  );
}

/** The prompt and the scoreboard while a challenge is played, and then its score. */
export function ChallengePanel(props: ChallengePanelProps): ReactNode {
  const { board, onTrace } = props;
  const { result, goals } = board;
  const prompt = <p className="challenge-prompt">{authorsPrompt(board.prompt, goals)}</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section className="scroll" aria-label="Challenge" tabIndex={0}>
      <div className="run-challenge">
        <h2 className="mono">{board.challenge}</h2>
        {result ? (
          <>
            <ScoreHead result={result} goals={goals} />
            <ScoredGoals goals={goals} result={result} onTrace={onTrace} />
            {prompt}
          </>
        ) : (
          <>
            <details className="run-prompt" open>
              <summary className="faint">The task</summary>
              {prompt}
            </details>
            <LiveBoard {...props} />
          </>
        )}
      </div>
    </section>
  );
}
