/** Ties the store to the open range's working copy, through which every edit goes. */
import { type History, interrupt } from '../../../core/model/edit/history.ts';
import type { RangeFolder } from '../../../core/storage/workspace/range-folder.ts';
import { WorkingCopy, type WorkingState } from '../../../core/storage/workspace/working-copy.ts';
import { api } from '../../api/client.ts';
import { keepSending, type Sender } from '../../window/unsent.ts';
import { readViewState, writeViewState } from '../../window/view-state.ts';
import { commitField } from './open-field.ts';
import { type DesignState, useDesign } from './store.ts';

type Place = Pick<DesignState, 'selection' | 'tabs' | 'activeFile' | 'sides' | 'panel'>;
type Listener = (before: WorkingState, byOthers: string[]) => void;

let open: { copy: WorkingCopy; sender: Sender } | undefined;

export function workingCopy(): WorkingCopy {
  if (!open) throw new Error('No range is open.');
  return open.copy;
}

/** Takes in what other windows and programs have changed, soon. */
export function catchUp(): void {
  open?.sender.send();
}

/** `interrupted` is told once the store shows what someone else changed. */
export function newCopy({ definition }: RangeFolder, interrupted: Listener): WorkingCopy {
  const copy: WorkingCopy = new WorkingCopy({
    send: (request) => api.drafts.range({ definition, ...request }),
    // Committed afterwards, a field's text would replace the other change unseen.
    interrupting: () => void (open?.copy === copy && commitField()),
    changed(state, byOthers): void {
      if (open?.copy !== copy) return;
      const before = useDesign.getState();
      useDesign.setState(state);
      if (byOthers.length > 0) interrupted(before, byOthers);
      if (copy.outbox.edits.length > 0) catchUp();
    },
  });
  return copy;
}

/** Where this window was in a range before its last reload, or before it opened another. */
export function placeIn({
  definition,
}: RangeFolder): { place: Place; history: History } | undefined {
  return readViewState(`design:${definition}`);
}

function leave(): boolean {
  const isCommitted = commitField();
  const { range, texts, history, selection, tabs, activeFile, sides, panel } = useDesign.getState();
  writeViewState(`design:${range.definition}`, {
    place: { selection, tabs, activeFile, sides, panel },
    history: interrupt(history, texts),
  });
  return isCommitted;
}

/** The last copy's edits are still sent. */
export function switchTo(copy: WorkingCopy, { definition }: RangeFolder): void {
  if (open) leave();
  open?.sender.close();
  const sender = keepSending({
    definition,
    outbox: copy.outbox,
    exchange: () => copy.exchange(),
    flush: () => open?.copy !== copy || leave(),
  });
  open = { copy, sender };
}
