import { ArrowLeft, FileDown, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ReplayAnchors } from '../../core/analysis/replay/types.ts';
import { htmlReport, type ReportPart } from '../../core/analysis/review/html-report.ts';
import { download } from '../ui/download.ts';
import { Button, baseName, IconButton, Toolbar } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { copyKindOf, withoutCopyFolder } from '../window/temporary-copies.ts';

const DROPPED =
  'A copy, as it was when dropped, and without any links. Use Open to verify the original.';

/** Something to review, and how the reviewer came to it. */
export interface Subject {
  /** Where it is read from: for an archive, where that was unpacked. */
  path: string;
  /** What the reviewer opened. */
  label: string;
  /** The folder of many that it is one of. */
  root?: string;
  /** The archive that it came from, if Replay can open that by itself. */
  archive?: string;
  /** The seals that an eval log holds for this record. */
  logAnchors?: ReplayAnchors;
  /** Of a receipt: the record in its batch that it was checked against. */
  record?: string;
  /** Reads an archive anew, where verifying its unpacked copy again would prove nothing. */
  reopen?(): void;
  back?(): void;
}

export function BackButton({ back }: Pick<Subject, 'back'>): ReactNode {
  return (
    back && (
      <IconButton icon={ArrowLeft} label="Back to the table" onClick={back} style={{ order: -1 }} />
    )
  );
}

function ExportReport({ name, parts }: { name: string; parts?: ReportPart[] }): ReactNode {
  const save = (): void => {
    const named = (parts ?? []).map((part) => ({ ...part, name: withoutCopyFolder(part.name) }));
    download(new Blob([htmlReport(named)], { type: 'text/html' }), `${baseName(name)}.report.html`);
  };
  useCommands([
    { id: 'review.export', title: 'Export an HTML report', run: save, disabled: !parts },
  ]);
  return (
    <Button icon={FileDown} disabled={!parts} onClick={save}>
      Export report
    </Button>
  );
}

interface ReviewToolbarProps {
  subject: Subject;
  again(): void;
  parts?: ReportPart[];
  children?: ReactNode;
}

export function ReviewToolbar({ subject, again, parts, children }: ReviewToolbarProps): ReactNode {
  const { label, back, reopen = again } = subject;
  // A browser uploads what is dropped, so verifying that again would say nothing of the original.
  const isDropped = copyKindOf(label) === 'dropped';
  useCommands([{ id: 'review.again', title: 'Verify again', run: reopen, disabled: isDropped }]);
  return (
    <Toolbar title={baseName(label)}>
      <BackButton back={back} />
      {isDropped ? (
        <span className="muted truncate spacer" title={DROPPED}>
          {DROPPED}
        </span>
      ) : (
        <>
          <code className="faint truncate spacer">{label}</code>
          <Button icon={RefreshCw} onClick={reopen}>
            Verify again
          </Button>
        </>
      )}
      <ExportReport name={label} parts={parts} />
      {children}
    </Toolbar>
  );
}
