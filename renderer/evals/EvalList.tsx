import { FileText, FolderOpen, LayoutGrid, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatScore } from '../../core/base/quantities.ts';
import type { EvalSummary } from '../../core/format/eval/stored.ts';
import {
  Button,
  baseName,
  formatAgo,
  IconButton,
  ListRow,
  Section,
  ToneIcon,
} from '../ui/index.ts';
import { showEval } from '../window/navigation.ts';
import { modelName, STATUS_LOOKS } from './labels.ts';

const PAGE = 30;

function StoredRow({ summary, selected }: { summary: EvalSummary; selected: boolean }): ReactNode {
  const { id, task, model, created, status, planned, ended, mean, problem } = summary;
  const { tone, label } = STATUS_LOOKS[status];
  const isPlain = status === 'finished' && !problem;
  const state = isPlain
    ? formatAgo(Date.parse(created) / 1000)
    : `${label}, ${ended} of ${planned}`;
  return (
    <ListRow
      data-testid="eval-row"
      title={problem ?? `${task}, ${modelName(model)}\n${id}`}
      icon={
        isPlain ? (
          <LayoutGrid size={14} className="faint" />
        ) : (
          <ToneIcon tone={problem ? 'danger' : tone} />
        )
      }
      detail={problem ?? `${state} · ${modelName(model)}`}
      trailing={mean !== null && formatScore(mean)}
      selected={selected}
      onClick={() => showEval(id)}
    >
      {task || id}
    </ListRow>
  );
}

interface EvalListProps {
  evals: EvalSummary[];
  /** The logs and sealed evals that this window has opened. */
  files: string[];
  shown: string | undefined;
  onNew(): void;
  onOpen(): void;
}

export function EvalList({ evals, files, shown, onNew, onOpen }: EvalListProps): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  return (
    <nav className="scroll" aria-label="Evals">
      <Section
        title="This machine"
        actions={<IconButton icon={Plus} label="New eval…" onClick={onNew} />}
      >
        {evals.slice(0, limit).map((one) => (
          <StoredRow key={one.id} summary={one} selected={one.id === shown} />
        ))}
        {evals.length > limit && (
          <Button variant="ghost" size="small" onClick={() => setLimit(limit + PAGE)}>
            Show earlier ones
          </Button>
        )}
      </Section>
      <Section
        title="Files"
        actions={
          <IconButton
            icon={FolderOpen}
            label="Open an Inspect log or a sealed eval…"
            onClick={onOpen}
          />
        }
      >
        {files.length === 0 && (
          <p className="faint eval-no-files">
            Inspect logs and sealed evals that you open are listed here.
          </p>
        )}
        {files.map((path) => (
          <ListRow
            key={path}
            title={path}
            icon={<FileText size={14} className="faint" />}
            detail={baseName(path.slice(0, -baseName(path).length - 1))}
            selected={path === shown}
            onClick={() => showEval(path)}
          >
            {baseName(path)}
          </ListRow>
        ))}
      </Section>
    </nav>
  );
}
