import { Panel } from '@xyflow/react';
import { Ellipsis, Flag, Footprints, Network, Radar, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { textAt } from '../../../core/model/edit/outline.ts';
import { forgetPositions } from '../../../core/model/edit/positions.ts';
import { iconOf } from '../../topology/GuestShape.tsx';
import type { Layout } from '../../topology/layout.ts';
import type { Scene } from '../../topology/StillPicture.tsx';
import { Button, IconButton, MenuButton, toastFailure } from '../../ui/index.ts';
import { CommandButton } from '../../window/CommandButton.tsx';
import { type Command, useCommands } from '../../window/commands.ts';
import { type Choice, Chooser } from '../Chooser.tsx';
import { addPart, deleteSelection, duplicateSelection } from '../state/canvas-actions.ts';
import { showChallenges } from '../state/challenge-actions.ts';
import { perform } from '../state/editing.ts';
import { select, useDesign } from '../state/store.ts';
import { exportPicture } from './export-picture.ts';
import { PARTS } from './Palette.tsx';

function nodeChoices({ segments, guests }: Layout, onFound: () => void): Choice[] {
  return [...segments.values(), ...guests.values()].map((node) => ({
    name: node.name,
    icon: 'guest' in node ? iconOf(node.guest) : Network,
    detail:
      'guest' in node
        ? [
            ...node.guest.interfaces.map(({ ip }) => ip),
            ...node.guest.services,
            ...node.guest.weaknesses,
            ...node.guest.goals.map(({ id }) => id),
          ].join(' ')
        : node.segment.cidr,
    choose: () => {
      select([node.name]);
      // After the dialog has let go of the focus.
      setTimeout(onFound);
    },
  }));
}

export function startRenaming(): void {
  useDesign.setState(({ selection }) => ({ renaming: selection.names[0] }));
}

interface CanvasToolsProps {
  scene: Scene;
  onFit(): void;
  onFound(): void;
}

export function CanvasTools({ scene, onFit, onFound }: CanvasToolsProps): ReactNode {
  const { layout } = scene;
  const showsReach = useDesign((state) => state.showsReach);
  const hasSelection = useDesign((state) => state.selection.names.length > 0);
  const [isFinding, setFinding] = useState(false);
  const toggleReach = (): void =>
    useDesign.setState({ showsReach: !showsReach, tracedPath: undefined });
  const showsPath = useDesign((state) => state.panel === 'path');
  const togglePath = (): void =>
    useDesign.setState({
      panel: showsPath ? undefined : 'path',
      showsReach: false,
      tracedPath: undefined,
    });
  const exportAs = (format: 'svg' | 'png'): Command => ({
    id: `design.export-${format}`,
    title: `Export as ${format.toUpperCase()}`,
    run: () => {
      const name = textAt(useDesign.getState().analysis.outline.data, ['range', 'name']) ?? 'range';
      exportPicture(scene, name, format).catch(toastFailure);
    },
  });
  const arrange = (): void => {
    perform(forgetPositions);
    // The new layout is drawn first.
    requestAnimationFrame(onFit);
  };
  const inMenu: Command[] = [
    { id: 'design.rename', title: 'Rename', disabled: !hasSelection, run: startRenaming },
    {
      id: 'design.duplicate',
      title: 'Duplicate',
      disabled: !hasSelection,
      run: duplicateSelection,
    },
    { id: 'design.delete', title: 'Delete', disabled: !hasSelection, run: deleteSelection },
    { id: 'design.arrange', title: 'Arrange automatically', run: arrange },
    exportAs('svg'),
    exportAs('png'),
  ];
  const find = { title: 'Find a guest or segment', shortcut: 'Mod+P', run: () => setFinding(true) };
  useCommands([
    { id: 'design.find', ...find },
    { id: 'design.reach', title: 'Show or hide reachability', run: toggleReach },
    { id: 'design.challenges', title: 'Edit the challenges', run: () => showChallenges() },
    { id: 'design.fit', title: 'Fit the picture to the view', run: onFit },
    ...PARTS.map(({ kind }) => ({
      id: `design.add-${kind}`,
      title: kind === 'attacker' ? 'Start the attacker at the selection' : `Add a ${kind}`,
      run: () => addPart(layout, kind),
    })),
    ...inMenu,
  ]);
  return (
    <Panel position="top-right" className="diagram-tools canvas-tools">
      <Button variant="ghost" icon={Radar} aria-pressed={showsReach} onClick={toggleReach}>
        Reach
      </Button>
      <IconButton
        icon={Footprints}
        label="Draw the attack path"
        pressed={showsPath}
        onClick={togglePath}
      />
      <IconButton icon={Flag} label="Edit the challenges" onClick={() => showChallenges()} />
      <CommandButton icon={Search} action={find} />
      <MenuButton
        icon={Ellipsis}
        label="More canvas actions"
        items={inMenu.map(({ title, disabled, run }) => ({ label: title, disabled, run }))}
      />
      {isFinding && (
        <Chooser
          title="Find a guest or segment"
          choices={nodeChoices(layout, onFound)}
          onClose={() => setFinding(false)}
        />
      )}
    </Panel>
  );
}
