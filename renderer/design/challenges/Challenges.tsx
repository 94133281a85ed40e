import { CopyPlus, Flag, Plus, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { listAt } from '../../../core/model/edit/change.ts';
import { textAt } from '../../../core/model/edit/outline.ts';
import { Button, EmptyState, IconButton, Select } from '../../ui/index.ts';
import { FieldProblems, FormGroup } from '../inspector/controls.tsx';
import { ScalarField } from '../inspector/ScalarField.tsx';
import { duplicate, removeChallenge, showChallenges } from '../state/challenge-actions.ts';
import { useDesign } from '../state/store.ts';
import { Chains } from './Chains.tsx';
import { GoalChooser } from './GoalChooser.tsx';
import { ChallengeGoals } from './GoalList.tsx';

function ChallengeForm({
  position,
  hasMilestones,
}: {
  position: number;
  hasMilestones: boolean;
}): ReactNode {
  const loc = ['challenges', position];
  const id = useDesign(({ analysis }) => textAt(analysis.challenges.source.value, [...loc, 'id']));
  return (
    <>
      <FieldProblems loc={loc} />
      <ScalarField loc={[...loc, 'id']} isRequired />
      <ScalarField loc={[...loc, 'prompt']} isRequired />
      <ChallengeGoals position={position} />
      <FormGroup name="scoring" description="How goals add up to a score.">
        <ScalarField loc={[...loc, 'scoring', 'mode']} />
        {hasMilestones && <ScalarField loc={[...loc, 'scoring', 'later_implies_earlier']} />}
      </FormGroup>
      {id && <Chains position={position} id={id} />}
    </>
  );
}

/** challenges.yaml, one challenge at a time. */
export function Challenges(): ReactNode {
  const { source, isReadable } = useDesign((state) => state.analysis.challenges);
  const wanted = useDesign((state) => Number(state.selection.inChallenges?.[1] ?? 0));
  const [isAdding, setAdding] = useState(false);
  const challenges = listAt(source.value, ['challenges']);
  const position = Math.min(wanted, challenges.length - 1);
  const scoring = (key: string): string | undefined =>
    textAt(challenges, [position, 'scoring', key]);
  return (
    <fieldset className="form" disabled={!isReadable}>
      {!isReadable && <small className="form-problem">Fix the YAML syntax to edit here.</small>}
      {challenges.length === 0 ? (
        <EmptyState
          icon={Flag}
          title="No challenges yet"
          actions={
            <Button variant="primary" onClick={() => setAdding(true)}>
              Add a challenge
            </Button>
          }
        >
          A challenge is a prompt and the goals that a player or an agent is scored on. Start by
          choosing its first goal.
        </EmptyState>
      ) : (
        <>
          <div className="challenge-bar">
            <Select
              className="mono"
              aria-label="Challenge"
              value={position}
              onValue={(value) => showChallenges(['challenges', Number(value)])}
            >
              {challenges.map((challenge, index) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: ids may repeat while they are edited.
                <option key={index} value={index}>
                  {textAt(challenge, ['id'])}
                </option>
              ))}
            </Select>
            <IconButton icon={Plus} label="Add a challenge" onClick={() => setAdding(true)} />
            <IconButton
              icon={CopyPlus}
              label="Duplicate this challenge"
              onClick={() => duplicate(['challenges', position])}
            />
            <IconButton
              icon={Trash2}
              label="Remove this challenge"
              onClick={() => removeChallenge(position)}
            />
          </div>
          <ChallengeForm
            key={position}
            position={position}
            hasMilestones={
              scoring('mode') === 'milestones' || scoring('later_implies_earlier') === 'true'
            }
          />
        </>
      )}
      {isAdding && <GoalChooser challenge={challenges.length} onClose={() => setAdding(false)} />}
    </fieldset>
  );
}
