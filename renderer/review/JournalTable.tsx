import { ChevronDown, ChevronRight } from 'lucide-react';
import { Fragment, type ReactNode, useEffect, useState } from 'react';
import { formatBytes } from '../../core/base/quantities.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import type { EntryRow } from '../../core/format/journal/describe.ts';
import type { ItemPreview } from '../../core/storage/journal/read-item.ts';
import { api } from '../api/client.ts';
import { formatTime, Table, ToneIcon } from '../ui/index.ts';
import './journal.css';

const COLUMNS = ['#', 'Time', 'Kind', 'Clone', 'What', 'Outcome'];

function Item({
  folder,
  name,
  digest,
}: {
  folder: string;
  name: string;
  digest: string;
}): ReactNode {
  const [item, setItem] = useState<ItemPreview | string>();
  useEffect(() => {
    api.review.item({ folder, digest }).then(setItem, (error) => setItem(failureOf(error).message));
  }, [folder, digest]);
  const preview = typeof item === 'object' ? item : undefined;
  return (
    <div>
      <small className="faint">
        {name} · <code title={digest}>{digest.slice(0, 12)}</code>
        {preview && ` · ${formatBytes(preview.size)}`}
        {preview?.text === null
          ? ', not text'
          : preview?.isWhole === false && ', its start is shown'}
      </small>
      {typeof item === 'string' && <p role="alert">{item}</p>}
      {preview?.text && <pre>{preview.text}</pre>}
    </div>
  );
}

interface JournalTableProps {
  folder: string;
  rows: EntryRow[];
  /** The places of entries that have a problem. */
  broken?: Set<number | undefined>;
}

/** Entries in a table. One that has outputs or a file opens to show them. */
export function JournalTable({ folder, rows, broken }: JournalTableProps): ReactNode {
  const [opened, setOpened] = useState<number>();
  return (
    <Table className="journal" aria-label="Journal" columns={COLUMNS}>
      {rows.map(({ position, ts, label, clone, text, outcome, items }) => {
        const isOpen = opened === position;
        const Chevron = isOpen ? ChevronDown : ChevronRight;
        const wall = Date.parse(ts) / 1000;
        return (
          <Fragment key={position}>
            <tr id={`entry-${position}`} data-broken={broken?.has(position) || undefined}>
              <td className="numeric faint">
                {broken?.has(position) && <ToneIcon tone="danger" size={12} />} {position}
              </td>
              <td className="numeric faint" title={ts}>
                {wall ? formatTime(wall) : '?'}
              </td>
              <td>
                <span className="journal-kind" data-kind={label}>
                  {label.replace('_', ' ')}
                </span>
              </td>
              <td className="muted">{clone}</td>
              <td className="mono">
                {Object.keys(items).length === 0 ? (
                  <span className="journal-text">{text}</span>
                ) : (
                  <button
                    type="button"
                    aria-expanded={isOpen}
                    onClick={() => setOpened(isOpen ? undefined : position)}
                  >
                    <Chevron size={12} aria-hidden />
                    <span>{text}</span>
                  </button>
                )}
              </td>
              <td className="muted">{outcome}</td>
            </tr>
            {isOpen && (
              <tr className="journal-items">
                <td colSpan={COLUMNS.length}>
                  {Object.entries(items)
                    .reverse()
                    .map(([name, digest]) => (
                      <Item key={name} folder={folder} name={name} digest={digest} />
                    ))}
                </td>
              </tr>
            )}
          </Fragment>
        );
      })}
    </Table>
  );
}
