import type { ReactNode } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import { clashingLines } from '../../core/model/edit/merge-texts.ts';
import type { Conflict } from '../../core/storage/workspace/drafted-files.ts';
import { Button, ToneIcon } from '../ui/index.ts';
import { discardEdits, keepRecovered, resolveConflict, settleDeletion } from './state/files.ts';
import { useDesign } from './state/store.ts';

const MOST_LINES = 6;

function Version(props: { lines: string[]; action: string; choose(): void }): ReactNode {
  const { lines, action, choose } = props;
  const more = lines.length - MOST_LINES;
  return (
    <div className="conflict-version">
      <pre className="spacer">
        {lines.slice(0, MOST_LINES).join('\n') || <em className="muted">nothing</em>}
        {more > 0 && <em className="muted">{`\nand ${formatCount(more, 'more line')}`}</em>}
      </pre>
      <Button size="small" onClick={choose}>
        {action}
      </Button>
    </div>
  );
}

function ConflictNotice({ conflict }: { conflict: Conflict }): ReactNode {
  const isDeleted = useDesign((state) => state.saved[conflict.file]?.digest === null);
  const { line, mine, theirs } = clashingLines(conflict);
  const isWithDisk = conflict.with === 'disk';
  const cause = isWithDisk ? 'changed on disk where you edited it' : 'was edited in two windows';
  return (
    <div className="design-notice conflict" role="alert">
      <p>
        <ToneIcon tone="warn" />
        <code>{conflict.file}</code>
        {isWithDisk && isDeleted
          ? 'was deleted on disk while you had unsaved edits.'
          : `${cause}, at line ${line}. All other changes are kept, whichever you choose.`}
      </p>
      <Version
        lines={mine}
        action={isWithDisk ? 'Keep mine' : 'Keep the later edit'}
        choose={() => void resolveConflict(conflict, 'mine')}
      />
      <Version
        lines={theirs}
        action={isWithDisk ? "Use the disk's version" : 'Use the earlier edit'}
        choose={() => void resolveConflict(conflict, 'theirs')}
      />
    </div>
  );
}

/** Decisions about the files that only the author can make. */
export function Notices(): ReactNode {
  const conflicts = useDesign((state) => state.conflicts);
  const isRecovered = useDesign((state) => state.isRecovered);
  const deleted = useDesign((state) => state.deleted);
  const texts = useDesign((state) => state.texts);
  return (
    <>
      {isRecovered && (
        <div className="design-notice" role="status">
          <ToneIcon tone="info" />
          <span className="spacer">Your unsaved work from last time was recovered.</span>
          <Button size="small" onClick={() => discardEdits()}>
            Discard it
          </Button>
          <Button size="small" onClick={keepRecovered}>
            Keep it
          </Button>
        </div>
      )}
      {Object.keys(deleted)
        .filter((file) => texts[file] === '')
        .map((file) => (
          <div key={file} className="design-notice" role="alert">
            <ToneIcon tone="warn" />
            <span className="spacer">
              <code>{file}</code> was deleted on disk.
            </span>
            <Button size="small" onClick={() => settleDeletion(file, false)}>
              Leave it deleted
            </Button>
            <Button size="small" onClick={() => settleDeletion(file, true)}>
              Bring it back
            </Button>
          </div>
        ))}
      {/* One at a time: deciding one changes the texts that the next is about. */}
      {conflicts[0] && <ConflictNotice conflict={conflicts[0]} />}
    </>
  );
}
