import { FileDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { htmlReport, type ReportPart } from '../../core/analysis/review/html-report.ts';
import { Button, baseName } from '../ui/index.ts';
import { useCommands } from '../window/commands.ts';
import { withoutCopyFolder } from '../window/temporary-copies.ts';

/** The download reads its blob only once the user has chosen where it goes. */
const BLOB_LIFE_MS = 600_000;

export function ExportReport({
  name,
  parts,
}: {
  name: string;
  parts: ReportPart[] | undefined;
}): ReactNode {
  const save = (): void => {
    const named = (parts ?? []).map((part) => ({ ...part, name: withoutCopyFolder(part.name) }));
    const href = URL.createObjectURL(new Blob([htmlReport(named)], { type: 'text/html' }));
    const download = `${baseName(name)}.report.html`;
    Object.assign(document.createElement('a'), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFE_MS);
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
