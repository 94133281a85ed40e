import type { ReactNode } from 'react';
import { valueAt } from '../../../core/model/definition/yaml-source.ts';
import { GOAL_TYPES } from '../../../core/model/edit/challenge-operations.ts';
import { textAt } from '../../../core/model/edit/outline.ts';
import { goalIcon } from '../../ui/index.ts';
import { Chooser } from '../Chooser.tsx';
import { createGoal } from '../state/challenge-actions.ts';
import { useDesign } from '../state/store.ts';

export function describeType(type: string): string | undefined {
  return textAt(GOAL_TYPES.get(type), ['properties', 'type', 'description']);
}

interface GoalChooserProps {
  /** The position of the challenge to add to, or the next free one. */
  challenge: number;
  /** Offers only the types that have a host. */
  host?: string;
  onClose(): void;
}

export function GoalChooser({ challenge, host, onClose }: GoalChooserProps): ReactNode {
  const custom = useDesign((state) => state.listing.goalTypes);
  const builtIn = [...GOAL_TYPES]
    .filter(([, schema]) => host === undefined || valueAt(schema, ['properties', 'host']))
    .map(([type]) => type);
  // Only a custom type's module knows whether it has a host, and that is not run here.
  const choices = [...(host === undefined ? custom : []), ...builtIn].map((type) => ({
    name: type,
    icon: goalIcon(type),
    detail: describeType(type) ?? `This range's own, in goals/${type}.ts.`,
    choose: () => createGoal(challenge, type, host),
  }));
  const title = host === undefined ? 'Add a goal' : `Add a goal on ${host}`;
  return <Chooser title={title} choices={choices} onClose={onClose} />;
}
