import type { ReactNode } from 'react';
import { Button, ToneIcon } from '../ui/index.ts';
import { discardEdits, resolveConflict } from './state/files.ts';
import { unsavedFiles, useDesign } from './state/store.ts';

/** Decisions about the files that only the author can make. */
export function Notices(): ReactNode {
  const conflicts = useDesign((state) => state.conflicts);
  const isRecovered = useDesign((state) => state.isRecovered && unsavedFiles(state).length > 0);
  return (
    <>
      {isRecovered && (
        <div className="design-notice" role="status">
          <ToneIcon tone="info" />
          <span className="spacer">Your unsaved work from last time was recovered.</span>
          <Button size="small" onClick={discardEdits}>
            Discard it
          </Button>
          <Button size="small" onClick={() => useDesign.setState({ isRecovered: false })}>
            Keep it
          </Button>
        </div>
      )}
      {Object.entries(conflicts).map(([file, disk]) => (
        <div key={file} className="design-notice" role="alert">
          <ToneIcon tone="warn" />
          <span className="spacer">
            <code>{file}</code>{' '}
            {disk.digest ? 'changed on disk while you had unsaved edits.' : 'was deleted on disk.'}
          </span>
          <Button size="small" onClick={() => resolveConflict(file, disk, 'disk')}>
            {disk.digest ? "Use the disk's version" : 'Discard mine'}
          </Button>
          <Button size="small" onClick={() => resolveConflict(file, disk, 'mine')}>
            Keep mine
          </Button>
        </div>
      ))}
    </>
  );
}
