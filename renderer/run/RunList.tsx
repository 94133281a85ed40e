import { CirclePlay } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatScore } from '../../core/analysis/review/outcome-words.ts';
import { hasEnded, type RunSummary } from '../../core/format/run/state.ts';
import { Button, formatAgo, formatDateTime, ListRow, Section, ToneIcon } from '../ui/index.ts';
import { showRun } from '../window/navigation.ts';
import { statusLook } from './labels.ts';
import { useNow } from './use-now.ts';

const PAGE = 15;

export function RunList({ runs, shownId }: { runs: RunSummary[]; shownId: string }): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  const now = useNow(true, 30_000);
  const liveFirst = [...runs].sort(
    (a, b) => Number(hasEnded(a.status)) - Number(hasEnded(b.status)),
  );
  return (
    <Section title="Builds and runs">
      {liveFirst.slice(0, limit).map((run) => {
        const { tone, label } = statusLook(run);
        return (
          <ListRow
            key={run.id}
            data-testid="run-row"
            title={`Started ${formatDateTime(run.started)}`}
            icon={
              run.status === 'running' ? (
                <CirclePlay size={14} className="tone-icon" data-tone="ok" />
              ) : (
                <ToneIcon tone={tone} />
              )
            }
            detail={`${run.mode === 'build' && label !== 'Built' ? 'Build · ' : ''}${label} · ${formatAgo(run.started, now)}`}
            trailing={
              run.result &&
              `${formatScore(run.result.score)}${run.result.validity === 'valid' ? '' : ` ${run.result.validity}`}`
            }
            selected={run.id === shownId}
            onClick={() => showRun(run.id)}
          >
            {run.range}
            {run.challenge && run.challenge !== run.range && (
              <span className="faint"> {run.challenge}</span>
            )}
          </ListRow>
        );
      })}
      {runs.length > limit && (
        <Button variant="ghost" size="small" onClick={() => setLimit(limit + PAGE)}>
          Show earlier ones
        </Button>
      )}
    </Section>
  );
}
