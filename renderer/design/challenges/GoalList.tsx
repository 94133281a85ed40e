import { ChevronRight, CopyPlus, Plus } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { scaledWeights } from '../../../core/challenge/score.ts';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import {
  GOAL_TYPES,
  type OutlineGoal,
  retypeGoal,
} from '../../../core/model/edit/challenge-operations.ts';
import { listAt } from '../../../core/model/edit/change.ts';
import { textAt } from '../../../core/model/edit/outline.ts';
import { goalIcon, IconButton, MenuButton, ToneIcon } from '../../ui/index.ts';
import { ChoiceInput, FieldProblems, FormGroup, FormRow } from '../inspector/controls.tsx';
import { ItemActions } from '../inspector/ListItems.tsx';
import { ScalarField } from '../inspector/ScalarField.tsx';
import { SchemaForm } from '../inspector/SchemaForm.tsx';
import { duplicate, openInPlace, removeGoal } from '../state/challenge-actions.ts';
import { perform } from '../state/editing.ts';
import { useDesign } from '../state/store.ts';
import { describeType, GoalChooser } from './GoalChooser.tsx';

function GoalForm({ goal: { loc, type } }: { goal: OutlineGoal }): ReactNode {
  const description = describeType(type);
  return (
    <>
      <ScalarField loc={[...loc, 'id']} isRequired />
      <FormRow name="type">
        <ChoiceInput
          label="type"
          value={type}
          choices={[...GOAL_TYPES.keys()]}
          onCommit={(choice) => perform(retypeGoal(loc, choice))}
        />
        <small className="faint">{description ?? "Edit this type's keys in the text."}</small>
        <FieldProblems loc={[...loc, 'type']} />
      </FormRow>
      <SchemaForm key={type} loc={loc} omit={['id', 'type']} />
    </>
  );
}

interface GoalItemProps {
  goal: OutlineGoal;
  detail: string;
  /** The length of its list, where that is shown whole. */
  count?: number;
}

function GoalItem({ goal, detail, count }: GoalItemProps): ReactNode {
  const { loc, id, type } = goal;
  const isOpen = useDesign((state) => state.selection.inChallenges?.join() === loc.join());
  const problem = useDesign(
    ({ analysis }) =>
      analysis.problems.find(
        (one) => one.role === 'challenges' && one.loc.slice(0, 4).join() === loc.join(),
      )?.severity,
  );
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isOpen) element.current?.scrollIntoView({ block: 'nearest' });
  }, [isOpen]);
  const Icon = goalIcon(type);
  return (
    <div ref={element} className="form-item goal-item">
      <div className="form-item-head">
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={() => openInPlace(isOpen ? loc.slice(0, 2) : loc)}
        >
          <ChevronRight size={13} aria-hidden />
          {problem ? (
            <ToneIcon tone={problem === 'error' ? 'danger' : 'warn'} size={13} />
          ) : (
            <Icon size={13} aria-hidden />
          )}
          <span className="mono truncate spacer">{id}</span>
          <small className="faint truncate">{problem ?? detail}</small>
        </button>
        <span className="item-actions">
          <IconButton icon={CopyPlus} label={`Duplicate ${id}`} onClick={() => duplicate(loc)} />
        </span>
        <ItemActions
          loc={loc}
          count={count}
          name={id}
          onMoved={(to) => openInPlace([...loc.slice(0, -1), to])}
          onRemove={() => removeGoal(loc)}
        />
      </div>
      {isOpen && (
        <div className="form-item-body">
          <GoalForm goal={goal} />
        </div>
      )}
    </div>
  );
}

/** Each goal's share of its challenge's score, from 0 to 1. */
function sharesOf(goals: readonly OutlineGoal[]): number[] {
  const weights = scaledWeights(
    goals.map(({ type, written }) => {
      const weight = valueAt(written, ['weight']);
      return {
        weight: typeof weight === 'number' ? Math.max(0, weight) : 1,
        assurance: type === 'judge' ? 'model-graded' : 'host-anchored',
      };
    }),
  );
  const whole = weights.reduce((total, weight) => total + weight, 0);
  return weights.map((weight) => weight / (whole || 1));
}

export function ChallengeGoals({ position }: { position: number }): ReactNode {
  const all = useDesign((state) => state.analysis.challenges.goals);
  const [isChoosing, setChoosing] = useState(false);
  const goals = all.filter(({ loc }) => loc[1] === position);
  const shares = sharesOf(goals);
  return (
    <FormGroup
      name="goals"
      actions={<IconButton icon={Plus} label="Add a goal" onClick={() => setChoosing(true)} />}
    >
      {goals.map((goal, index) => (
        <GoalItem
          key={goal.loc.join()}
          goal={goal}
          count={goals.length}
          detail={[goal.host, `${Math.round((shares[index] ?? 0) * 100)}%`]
            .filter(Boolean)
            .join(' · ')}
        />
      ))}
      <FieldProblems loc={['challenges', position, 'goals']} />
      {isChoosing && <GoalChooser challenge={position} onClose={() => setChoosing(false)} />}
    </FormGroup>
  );
}

/** The goals that name a guest, from every challenge. */
export function HostGoals({ host }: { host: string }): ReactNode {
  const { goals, source, isReadable } = useDesign((state) => state.analysis.challenges);
  const [target, setTarget] = useState<number>();
  const challenges = listAt(source.value, ['challenges']);
  const isAmbiguous = challenges.length > 1;
  const add = isAmbiguous ? (
    <MenuButton
      icon={Plus}
      label="Add a goal"
      items={challenges.map((challenge, position) => ({
        label: `In ${textAt(challenge, ['id'])}`,
        run: () => setTarget(position),
      }))}
    />
  ) : (
    <IconButton icon={Plus} label="Add a goal" onClick={() => setTarget(0)} />
  );
  return (
    <fieldset disabled={!isReadable}>
      <FormGroup
        name="goals"
        description="What a player is scored on here. Kept in challenges.yaml."
        actions={add}
      >
        {goals
          .filter((goal) => goal.host === host)
          .map((goal) => (
            <GoalItem
              key={goal.loc.join()}
              goal={goal}
              detail={isAmbiguous ? goal.challenge : goal.type}
            />
          ))}
        {target !== undefined && (
          <GoalChooser challenge={target} host={host} onClose={() => setTarget(undefined)} />
        )}
      </FormGroup>
    </fieldset>
  );
}
