import { Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { quickFixes } from '../../../core/definition/edit/quick-fixes.ts';
import { Button, ListRow, ToneIcon } from '../../ui/index.ts';
import { applyFix } from '../state/editing.ts';
import { showFile } from '../state/files.ts';
import { useDesign } from '../state/store.ts';

const MOST_LISTED = 100;

export function ProblemsPanel(): ReactNode {
  const { problems, texts, outline } = useDesign((state) => state.analysis);
  const names = useDesign((state) => state.range.names);
  if (problems.length === 0) return <p className="panel-note">No problems.</p>;
  return (
    <ul className="problems">
      {problems.slice(0, MOST_LISTED).map((problem) => {
        const { role, line, col, code, severity, message, hint } = problem;
        return (
          <li key={`${role} ${problem.path} ${code} ${message}`}>
            <ListRow
              icon={<ToneIcon tone={severity === 'error' ? 'danger' : 'warn'} />}
              detail={`${names[role]}:${line}:${col} · ${code}`}
              title={`${message} ${hint}`}
              onClick={() => void showFile(names[role], { line, col })}
            >
              {message} <span className="muted">{hint}</span>
            </ListRow>
            {quickFixes(problem, texts[role], outline)
              .slice(0, 2)
              .map((fix) => (
                <Button
                  key={fix.title}
                  size="small"
                  icon={Wrench}
                  onClick={() => applyFix(role, fix)}
                >
                  {fix.title}
                </Button>
              ))}
          </li>
        );
      })}
      {problems.length > MOST_LISTED && (
        <li className="panel-note">{problems.length - MOST_LISTED} more are marked in the text.</li>
      )}
    </ul>
  );
}
