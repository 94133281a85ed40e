import type { ReactNode } from 'react';
import type { ImportWarning } from '../../../core/model/import/warnings.ts';
import { baseName, type Tone, ToneIcon } from '../../ui/index.ts';

const GROUPS: { kind: ImportWarning['kind']; title: string; tone: Tone }[] = [
  { kind: 'dropped', title: 'Left out', tone: 'warn' },
  { kind: 'isolation', title: 'Held back by isolation', tone: 'info' },
  { kind: 'changed', title: 'Added or changed', tone: 'info' },
];

export function ImportWarnings({ warnings }: { warnings: ImportWarning[] }): ReactNode {
  return GROUPS.map(({ kind, title, tone }) => {
    const members = warnings.filter((warning) => warning.kind === kind);
    if (members.length === 0) return null;
    return (
      <section key={kind} className="import-warnings" aria-label={title}>
        <h2>
          {title} <span className="faint">{members.length}</span>
        </h2>
        <ul>
          {members.map(({ file, line, path, message }) => (
            <li key={`${file} ${path} ${message}`}>
              <ToneIcon tone={tone} />
              <span className="spacer">{message}</span>
              <code className="faint" title={path}>
                {baseName(file)}:{line}
              </code>
            </li>
          ))}
        </ul>
      </section>
    );
  });
}
