/** A score and its goals, drawn alike in Run, Replay and Review. */

import type { ReactNode } from 'react';
import { formatScore } from '../../core/analysis/review/outcome-words.ts';
import { formatCount, formatElapsed } from '../../core/base/quantities.ts';
import type { GoalSummary, ScoreResult } from '../../core/format/streams/challenge.ts';
import { Badge, type Look, ToneIcon } from '../ui/index.ts';
import {
  ASSURANCE_MEANINGS,
  asClaimed,
  corroborationLook,
  resultLook,
  VALIDITY_LOOKS,
} from './looks.ts';
import './score.css';

export interface MeterPart {
  id: string;
  weight: number;
  credit: number;
}

/** A part for each goal, as wide as its weight and filled by its credit. */
export function ScoreMeter({ parts }: { parts: MeterPart[] }): ReactNode {
  const whole = parts.reduce((total, { weight }) => total + weight, 0) || 1;
  return (
    <div className="score-meter" aria-hidden>
      {parts
        .filter(({ weight }) => weight > 0)
        .map(({ id, weight, credit }) => (
          <span key={id} title={id} style={{ flexGrow: weight / whole }}>
            <span style={{ width: `${Math.min(1, credit) * 100}%` }} />
          </span>
        ))}
    </div>
  );
}

interface ScoreHeadProps {
  result: ScoreResult;
  /** Gives their order, which a record's sorted keys have lost. */
  goals: readonly GoalSummary[];
  isVerified?: boolean;
}

export function ScoreHead({ result, goals, isVerified = true }: ScoreHeadProps): ReactNode {
  const { score, validity, achieved_count: achieved, corroboration } = result;
  const parts = goals.map(({ id }) => ({ id, weight: 0, credit: 0, ...result.goals[id] }));
  const { tone, meaning } = VALIDITY_LOOKS[validity];
  const notes = [
    ...(isVerified ? [] : ['The record fails its checks, so nothing vouches for this score.']),
    ...(validity === 'valid' ? [] : [meaning]),
    ...(corroboration.incomplete ? ['Some claim could not be checked against the packets.'] : []),
    ...new Set(corroboration.flags),
  ];
  return (
    <div className="score" data-verified={isVerified}>
      <div className="score-line" data-testid="score">
        <span className="score-number numeric">{formatScore(score)}</span>{' '}
        <Badge tone={isVerified ? tone : 'danger'} title={isVerified ? meaning : undefined}>
          {isVerified ? validity : 'unverified'}
        </Badge>{' '}
        <span className="spacer" />
        <span className="muted">
          {achieved} of {formatCount(goals.length, 'goal')}
        </span>
      </div>
      <ScoreMeter parts={parts} />
      {notes.map((note) => (
        <p key={note} className="score-note">
          <ToneIcon tone="warn" size={12} /> {note}
        </p>
      ))}
    </div>
  );
}

interface GoalHeadProps {
  goal: GoalSummary;
  look: Look;
  /** Seconds from the start of the challenge until it latched. */
  elapsed?: number | null;
}

export function GoalHead({ goal, look, elapsed }: GoalHeadProps): ReactNode {
  const kind = goal.host ? `${goal.type} on ${goal.host}` : goal.type;
  return (
    <span className="goal-head" data-tone={look.tone}>
      <ToneIcon tone={look.tone} />
      <span className="mono truncate goal-id">{goal.id}</span>{' '}
      <span className="faint spacer goal-kind" title={`${kind}. Assurance: ${goal.assurance}`}>
        <span className="truncate">{kind}</span>
      </span>{' '}
      <span className="goal-status">
        {look.label}
        {typeof elapsed === 'number' && (
          <span className="numeric"> in {formatElapsed(elapsed)}</span>
        )}
      </span>
    </span>
  );
}

/** Why a goal came out as it did, and how far that can be trusted. */
export function GoalReason({
  result,
  id,
  isVerified = true,
  children,
}: {
  result: ScoreResult;
  id: string;
  isVerified?: boolean;
  children?: ReactNode;
}): ReactNode {
  const goal = result.goals[id];
  if (!goal) return null;
  const recorded = corroborationLook(result, id);
  const corroboration = recorded && asClaimed(recorded, isVerified);
  const dropped = result.candidates_dropped[id];
  return (
    <div className="goal-body">
      <p className="muted">
        {goal.reason}
        {typeof dropped === 'number' &&
          ` ${formatCount(dropped, 'later value was', 'later values were')} not checked.`}
      </p>
      <p className="goal-facts">
        {corroboration && <Badge tone={corroboration.tone}>{corroboration.label}</Badge>}
        <span className="faint" title={ASSURANCE_MEANINGS[goal.assurance]}>
          {goal.assurance} · weight {Number(goal.weight.toFixed(2))}
        </span>
        {children}
      </p>
    </div>
  );
}

interface ScoredGoalsProps {
  goals: readonly GoalSummary[];
  result: ScoreResult;
  isVerified?: boolean;
  /** Shows how a goal was reached. */
  onTrace?(goal: string): void;
}

export function ScoredGoals(props: ScoredGoalsProps): ReactNode {
  const { goals, result, isVerified = true, onTrace } = props;
  return (
    <ul className="goals" aria-label="Goals">
      {goals.map((goal) => {
        const own = result.goals[goal.id];
        return (
          own && (
            <li key={goal.id} data-testid={`goal-${goal.id}`}>
              <GoalHead
                goal={goal}
                look={asClaimed(resultLook(own), isVerified)}
                elapsed={own.elapsed_s}
              />
              <GoalReason result={result} id={goal.id} isVerified={isVerified}>
                {onTrace && (
                  <button
                    type="button"
                    className="link"
                    aria-label={`Trace ${goal.id} in Replay`}
                    onClick={() => onTrace(goal.id)}
                  >
                    Trace in Replay
                  </button>
                )}
              </GoalReason>
            </li>
          )
        );
      })}
    </ul>
  );
}
