import {
  Columns2,
  FileCode,
  FilePlus,
  Flag,
  Hammer,
  type LucideIcon,
  Network,
  Play,
  Redo2,
  Save,
  Undo2,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import { textAt } from '../../core/model/edit/outline.ts';
import { unsavedFiles } from '../../core/storage/workspace/working-copy.ts';
import { api } from '../api/client.ts';
import { type Playable, PlayDialog } from '../run/PlayDialog.tsx';
import { startRun } from '../run/start-run.ts';
import { Button, baseName, IconButton, Toolbar, toast, toastFailure } from '../ui/index.ts';
import { CommandButton } from '../window/CommandButton.tsx';
import { useCommands } from '../window/commands.ts';
import { showDesign } from '../window/navigation.ts';
import { redoEdit, refresh, undoEdit } from './state/editing.ts';
import { discardEdits, saveAll } from './state/files.ts';
import { commitField, useOpenField } from './state/open-field.ts';
import { type DesignState, useDesign } from './state/store.ts';

const SIDES: { sides: DesignState['sides']; label: string; icon: LucideIcon }[] = [
  { sides: 'canvas', label: 'Canvas only', icon: Network },
  { sides: 'both', label: 'Canvas and text', icon: Columns2 },
  { sides: 'text', label: 'Text only', icon: FileCode },
];

const UNDO = { id: 'design.undo', title: 'Undo', shortcut: 'Mod+Z', run: undoEdit };
const REDO = { id: 'design.redo', title: 'Redo', shortcut: 'Mod+Shift+Z', run: redoEdit };

/** Saves, unless there are errors. Says whether the range can now be started. */
async function saveFor(verb: string): Promise<boolean> {
  if (!commitField()) return false;
  refresh();
  const { analysis } = useDesign.getState();
  const errors = analysis.problems.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) {
    useDesign.setState({ panel: 'problems' });
    toast(`Fix ${formatCount(errors.length, 'error')} before you ${verb} this range.`, {
      tone: 'warn',
    });
  }
  return errors.length === 0 && saveAll();
}

async function saveAndStart(mode: 'run' | 'build'): Promise<void> {
  if (await saveFor(mode)) await startRun(useDesign.getState().range.definition, mode);
}

export function DesignToolbar(): ReactNode {
  const { folder, definition } = useDesign((state) => state.range);
  const name = useDesign((state) => textAt(state.analysis.outline.data, ['range', 'name']));
  const isTyping = useOpenField((field) => field.commit !== undefined);
  const isUnsaved =
    useDesign((state) => unsavedFiles(state).length > 0 || state.conflicts.length > 0) || isTyping;
  const canUndo = useDesign((state) => state.history.past.length > 0);
  const canRedo = useDesign((state) => state.history.future.length > 0);
  const shown = useDesign((state) => state.sides);
  const hasGoals = useDesign((state) => state.analysis.challenges.goals.length > 0);
  const [offered, setOffered] = useState<Playable>();
  const play = async (): Promise<void> => {
    if (await saveFor('play'))
      await api.workspace.challenges({ path: definition }).then(setOffered, toastFailure);
  };
  useCommands([
    {
      id: 'design.play',
      title: 'Play a challenge',
      shortcut: 'Shift+F5',
      disabled: !hasGoals,
      run: play,
    },
    {
      id: 'design.run',
      title: 'Run this range',
      shortcut: 'F5',
      run: () => saveAndStart('run'),
    },
    {
      id: 'design.build',
      title: 'Build this range',
      shortcut: 'Mod+Shift+B',
      run: () => saveAndStart('build'),
    },
    { id: 'design.save', title: 'Save', shortcut: 'Mod+S', run: saveAll },
    {
      id: 'design.discard',
      title: 'Discard unsaved edits',
      disabled: !isUnsaved,
      run: () => discardEdits(),
    },
    UNDO,
    REDO,
    ...SIDES.map(({ sides, label }) => ({
      id: `design.${sides}`,
      title: `Show ${label.toLowerCase()}`,
      run: () => useDesign.setState({ sides }),
    })),
  ]);
  return (
    <Toolbar title={name || baseName(folder)}>
      <span className="faint truncate design-path" title={definition}>
        {definition}
      </span>
      <span className="spacer" />
      <IconButton icon={FilePlus} label="New range" onClick={() => showDesign()} />
      <CommandButton icon={Undo2} action={UNDO} disabled={!canUndo} />
      <CommandButton icon={Redo2} action={REDO} disabled={!canRedo} />
      <span className="segmented">
        {SIDES.map(({ sides, label, icon }) => (
          <IconButton
            key={sides}
            icon={icon}
            label={label}
            pressed={sides === shown}
            onClick={() => useDesign.setState({ sides })}
          />
        ))}
      </span>
      <Button icon={Save} disabled={!isUnsaved} onClick={saveAll}>
        {isUnsaved ? 'Save' : 'Saved'}
      </Button>
      <Button icon={Hammer} onClick={() => void saveAndStart('build')}>
        Build
      </Button>
      {hasGoals && (
        <Button icon={Flag} onClick={play}>
          Play…
        </Button>
      )}
      {offered && (
        <PlayDialog
          path={definition}
          challenges={offered}
          suggested={offered[Number(useDesign.getState().selection.inChallenges?.[1])]?.id}
          onClose={() => setOffered(undefined)}
        />
      )}
      <Button icon={Play} variant="primary" onClick={() => void saveAndStart('run')}>
        Run
      </Button>
    </Toolbar>
  );
}
