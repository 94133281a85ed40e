import type { ReactNode } from 'react';
import type { ProcessRow } from '../../../core/analysis/story/types.ts';
import { pickProcess } from '../pick.ts';
import { useReplayStore } from '../replay-state.ts';

export function ProcessLink({ row }: { row: ProcessRow }): ReactNode {
  const store = useReplayStore();
  return (
    <button type="button" className="link" title={row.line} onClick={() => pickProcess(store, row)}>
      {row.name} on {row.guest}
    </button>
  );
}
