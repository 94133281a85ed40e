import { ArrowDown, ArrowUp, ChevronRight, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { assignment } from '../../../core/model/edit/change.ts';
import { IconButton } from '../../ui/index.ts';
import { changeFile } from '../state/editing.ts';

interface ItemActionsProps {
  /** The item's own location. */
  loc: Loc;
  name: string;
  /** The length of its list, if its order matters. */
  count?: number;
  onMoved?(to: number): void;
  onRemove?(): void;
}

export function ItemActions({
  loc,
  name,
  count = 0,
  onMoved,
  onRemove,
}: ItemActionsProps): ReactNode {
  const from = Number(loc.at(-1));
  const move = (to: number): void =>
    void (changeFile({ op: 'move', loc: loc.slice(0, -1), from, to }) && onMoved?.(to));
  return (
    <span className="item-actions">
      {count > 1 && (
        <>
          <IconButton
            icon={ArrowUp}
            label={`Move ${name} up`}
            disabled={from === 0}
            onClick={() => move(from - 1)}
          />
          <IconButton
            icon={ArrowDown}
            label={`Move ${name} down`}
            disabled={from === count - 1}
            onClick={() => move(from + 1)}
          />
        </>
      )}
      <IconButton
        icon={Trash2}
        label={`Remove ${name}`}
        onClick={onRemove ?? (() => changeFile(assignment(loc, undefined)))}
      />
    </span>
  );
}

/** One item of a list or map, folded to its name and a few words until it is opened. */
export function FoldedItem(
  props: ItemActionsProps & { detail: string; startsOpen: boolean; children: ReactNode },
): ReactNode {
  const { detail, startsOpen, children, ...actions } = props;
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <div className="form-item">
      <div className="form-item-head">
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <ChevronRight size={13} aria-hidden />
          <span className="mono truncate">
            {actions.name} <span className="faint">{detail}</span>
          </span>
        </button>
        <ItemActions {...actions} />
      </div>
      {isOpen && <div className="form-item-body">{children}</div>}
    </div>
  );
}
