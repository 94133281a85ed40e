import { CornerLeftUp, FileText, Folder, Network, ShieldCheck } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useRef, useState } from 'react';
import type { FolderListing } from '../../app/shell/browse.ts';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { api } from '../api/client.ts';
import { Button, Dialog, FailureNotice, ListRow, TextField } from '../ui/index.ts';
import { usePathRequest } from '../window/choose-path.ts';

const icons = { folder: Folder, range: Network, record: ShieldCheck, file: FileText };

let lastFolder: string | undefined;

function Picker({ answer }: { answer(path?: string): void }): ReactNode {
  const [listing, setListing] = useState<FolderListing>();
  const [typed, setTyped] = useState(lastFolder ?? '');
  const [failure, setFailure] = useState<Failure>();
  const field = useRef<HTMLInputElement>(null);
  // A listing comes at any moment, so it never writes into the field that the user types in.
  const path = typed || listing?.path || '';

  const list = useCallback((folder?: string): void => {
    api.shell.browse({ path: folder }).then(
      (found) => {
        lastFolder = found.path;
        setListing(found);
        setFailure(undefined);
      },
      (error: unknown) => setFailure(failureOf(error)),
    );
  }, []);
  useEffect(() => list(lastFolder), [list]);

  const enter = (folder?: string): void => {
    setTyped(folder ?? '');
    list(folder);
    field.current?.focus();
  };
  const openOrEnter = (): void => {
    api.shell.identify({ path }).then(
      (found) => answer(found.path),
      // Whoever asked for a file reads it, or says why it cannot.
      async () => {
        const found = await api.shell.browse({ path }).catch(() => undefined);
        if (found?.file) answer(found.file);
        else list(path);
      },
    );
  };

  return (
    <Dialog
      title="Open"
      description="A folder or a file on the machine that serves the studio."
      width={620}
      onClose={() => answer()}
      hasCancel
      footer={
        <Button variant="primary" disabled={!path} onClick={() => answer(path)}>
          Open
        </Button>
      }
    >
      <TextField
        ref={field}
        mono
        aria-label="Path"
        value={typed}
        placeholder={listing?.path}
        onValue={setTyped}
        onKeyDown={(event) => event.key === 'Enter' && path && openOrEnter()}
      />
      {failure && <FailureNotice failure={failure} />}
      <div className="picker-list">
        {listing?.parent && (
          <ListRow icon={<CornerLeftUp size={14} />} onClick={() => enter(listing.parent)}>
            Parent folder
          </ListRow>
        )}
        {listing?.entries.map((entry) => {
          const Icon = icons[entry.kind];
          const isPlain = entry.kind === 'folder';
          return (
            <ListRow
              key={entry.path}
              icon={<Icon size={14} className={isPlain ? 'faint' : 'link'} />}
              trailing={!isPlain && entry.kind}
              onClick={() => (isPlain ? enter(entry.path) : answer(entry.path))}
            >
              {entry.name}
            </ListRow>
          );
        })}
        {Boolean(listing?.omitted) && (
          <p className="faint">And {listing?.omitted} more: type the path to reach them.</p>
        )}
      </div>
    </Dialog>
  );
}

/** The browser's Open dialog: a page cannot learn a path from the native one. */
export function PathPicker(): ReactNode {
  const { request } = usePathRequest();
  return request && <Picker answer={request.answer} />;
}
