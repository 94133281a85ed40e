import { FolderDown } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { create } from 'zustand';
import { StudioError } from '../../core/base/errors.ts';
import { formatBytes, formatCount } from '../../core/base/quantities.ts';
import { bridge } from '../api/client.ts';
import { Button, Dialog, EmptyState, toast } from '../ui/index.ts';
import { openPath, refuseToOpen } from '../window/navigation.ts';
import { noteCopy } from '../window/temporary-copies.ts';
import { type UploadProgress, upload } from './upload.ts';

interface Drop {
  /** Entering a child fires before leaving its parent, so only a count tells that the drag left. */
  entered: number;
  sending?: UploadProgress & { name: string; cancel(): void };
}

const useDrop = create<Drop>(() => ({ entered: 0 }));

async function uploadEntry(entry: FileSystemEntry): Promise<string> {
  const cancelling = new AbortController();
  const cancel = (): void => cancelling.abort();
  try {
    const path = await upload(entry, cancelling.signal, (progress) =>
      useDrop.setState({ sending: { ...progress, name: entry.name, cancel } }),
    );
    noteCopy('dropped', path.slice(0, -entry.name.length - 1));
    return path;
  } finally {
    useDrop.setState({ sending: undefined });
  }
}

// A drop's items can be read only before the first await.
async function openDropped(transfer: DataTransfer): Promise<void> {
  const [item, ...others] = [...transfer.items].filter(({ kind }) => kind === 'file');
  const file = item?.getAsFile();
  // The verdict on one would be taken for that of them all. A range's files are read together anyway.
  if (others.length > 0 && !/\.ya?ml$/i.test(file?.name ?? '')) {
    throw new StudioError(
      'several-dropped',
      `${others.length + 1} things were dropped together, and none was opened.`,
      'Drop one at a time, or the folder that holds them.',
    );
  }
  const entry = bridge ? undefined : item?.webkitGetAsEntry();
  const path = entry ? await uploadEntry(entry) : file && bridge?.pathOf(file);
  if (!path) {
    throw new StudioError(
      'drop-has-no-path',
      `"${file?.name ?? 'That'}" is not a file on disk.`,
      'Save or unpack it into a folder, then drop that, or use Open.',
    );
  }
  await openPath(path);
  if (others.length > 0)
    toast(`Only "${file?.name}" was taken: drop one at a time.`, { tone: 'info' });
}

function listenForDrops(): () => void {
  const listening = new AbortController();
  const onFiles = (
    type: 'dragenter' | 'dragleave' | 'dragover' | 'drop',
    act?: (transfer: DataTransfer) => void,
  ): void => {
    const listener = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      // Neither the browser nor an editor under the pointer may act on it.
      event.preventDefault();
      event.stopPropagation();
      act?.(event.dataTransfer);
    };
    window.addEventListener(type, listener, { capture: true, signal: listening.signal });
  };
  onFiles('dragenter', () => useDrop.setState(({ entered }) => ({ entered: entered + 1 })));
  onFiles('dragleave', () =>
    useDrop.setState(({ entered }) => ({ entered: Math.max(0, entered - 1) })),
  );
  onFiles('dragover');
  onFiles('drop', (transfer) => {
    useDrop.setState({ entered: 0 });
    if (!useDrop.getState().sending) openDropped(transfer).catch(refuseToOpen);
  });
  return () => listening.abort();
}

/** Makes the whole window take a dropped range or record. */
export function DropTarget(): ReactNode {
  const { entered, sending } = useDrop();
  useEffect(listenForDrops, []);
  if (sending) {
    const { name, files, totalFiles, bytes, totalBytes, cancel } = sending;
    return (
      <Dialog
        title={`Copying ${name} to the studio`}
        description={`${files} of ${formatCount(totalFiles, 'file')}, ${formatBytes(bytes)} of ${formatBytes(totalBytes)}`}
        onClose={cancel}
        footer={<Button onClick={cancel}>Cancel</Button>}
      >
        <progress className="upload-progress" value={bytes + files} max={totalBytes + totalFiles} />
      </Dialog>
    );
  }
  if (entered === 0) return null;
  return (
    <div className="drop-overlay">
      <EmptyState icon={FolderDown} title="Drop to open">
        A record or vault is verified. A range, or a containerlab or Compose file, opens in Design.
      </EmptyState>
    </div>
  );
}
