import { FileText, FolderOpen, X } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { unsavedFiles } from '../../../core/storage/workspace/working-copy.ts';
import { api } from '../../api/client.ts';
import { baseName, confirm, IconButton, Loading, Tabs, toastFailure } from '../../ui/index.ts';
import { useCommands } from '../../window/commands.ts';
import { type Choice, Chooser } from '../Chooser.tsx';
import { discardEdits, showFile } from '../state/files.ts';
import { useDesign } from '../state/store.ts';

// The editor is most of the view's code, so the canvas does not wait for it.
const YamlEditor = lazy(() => import('./YamlEditor.tsx'));

/** Edits left behind a closed tab would be saved unseen. */
async function closeActiveTab(): Promise<void> {
  const state = useDesign.getState();
  const closing = state.activeFile;
  if (unsavedFiles(state).includes(closing)) {
    const title = `Discard your edits to ${closing}?`;
    const message = 'They have not been saved. Undo brings them back.';
    if (!(await confirm({ title, message, confirmLabel: 'Discard', danger: true }))) return;
    discardEdits([closing]);
  }
  useDesign.setState(({ tabs, activeFile, range }) => ({
    tabs: tabs.filter((file) => file !== activeFile),
    activeFile: tabs[tabs.indexOf(activeFile) - 1] ?? range.names.range,
  }));
}

async function fileChoices(): Promise<Choice[]> {
  const { folder, names } = useDesign.getState().range;
  const { files } = await api.workspace.list({ folder });
  const absent = Object.values(names).filter((file) => !files.includes(file));
  return [...files, ...absent].map((file) => ({
    name: file,
    icon: FileText,
    detail: absent.includes(file) ? 'new' : '',
    choose: () => void showFile(file),
  }));
}

/** Recipes all have files of the same names, so those are shown with their folder. */
function labelOf(file: string, tabs: readonly string[]): string {
  const isAmbiguous = tabs.some((other) => other !== file && baseName(other) === baseName(file));
  return isAmbiguous ? file.split('/').slice(-2).join('/') : baseName(file);
}

export function FileTabs(): ReactNode {
  const tabs = useDesign((state) => state.tabs);
  const activeFile = useDesign((state) => state.activeFile);
  const unsaved = useDesign(useShallow(unsavedFiles));
  const [choices, setChoices] = useState<Choice[]>();
  const browse = (): void => void fileChoices().then(setChoices, toastFailure);
  useCommands([{ id: 'design.open-file', title: 'Open a file of this range', run: browse }]);
  return (
    <>
      <Tabs
        label="Files"
        value={activeFile}
        onChange={(file) => useDesign.setState({ activeFile: file })}
        tabs={tabs.map((file) => ({
          id: file,
          label: (
            <span title={file}>
              {labelOf(file, tabs)}
              {unsaved.includes(file) && (
                <span role="img" aria-label="unsaved" className="unsaved-dot" />
              )}
            </span>
          ),
        }))}
        actions={
          <>
            {activeFile !== tabs[0] && (
              <IconButton icon={X} label="Close this tab" onClick={closeActiveTab} />
            )}
            <IconButton icon={FolderOpen} label="Open a file of this range" onClick={browse} />
          </>
        }
      >
        <Suspense fallback={<Loading size={14} />}>
          <YamlEditor />
        </Suspense>
      </Tabs>
      {choices && (
        <Chooser title="Open a file" choices={choices} onClose={() => setChoices(undefined)} />
      )}
    </>
  );
}
