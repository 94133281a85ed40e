import { FileDown } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/index.ts';
import { exportReport } from './export-report.ts';
import { useReplayStore } from './replay-state.ts';

export function ReportButton(): ReactNode {
  const store = useReplayStore();
  return (
    <div className="sidebar-head">
      <Button icon={FileDown} onClick={() => exportReport(store)}>
        Export report
      </Button>
    </div>
  );
}
