import { Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { quickFixes } from '../../../core/model/edit/quick-fixes.ts';
import { Button, ListRow, ToneIcon } from '../../ui/index.ts';
import { fileOf, textOf } from '../state/analysis.ts';
import { applyFix } from '../state/editing.ts';
import { showFile } from '../state/files.ts';
import { useDesign } from '../state/store.ts';

const MOST_LISTED = 100;

export function ProblemsPanel(): ReactNode {
  const analysis = useDesign((state) => state.analysis);
  const { problems, outline } = analysis;
  const names = useDesign((state) => state.range.names);
  if (problems.length === 0) return <p className="panel-note">No problems.</p>;
  return (
    <ul className="problems">
      {problems.slice(0, MOST_LISTED).map((problem) => {
        const { line, col, code, severity, message, hint } = problem;
        const file = fileOf(problem, names);
        return (
          <li key={`${file} ${problem.offset} ${problem.path} ${code} ${message}`}>
            <ListRow
              icon={<ToneIcon tone={severity === 'error' ? 'danger' : 'warn'} />}
              detail={`${file}:${line}:${col} · ${code}`}
              title={`${message} ${hint}`}
              onClick={() => void showFile(file, { line, col })}
            >
              {message} <span className="muted">{hint}</span>
            </ListRow>
            {quickFixes(problem, textOf(problem, analysis), outline)
              .slice(0, 2)
              .map((fix) => (
                <Button
                  key={fix.title}
                  size="small"
                  icon={Wrench}
                  onClick={() => applyFix(problem, fix)}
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
