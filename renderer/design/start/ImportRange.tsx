import { type ReactNode, useMemo } from 'react';
import { importTopology } from '../../../core/definition/import/import-topology.ts';
import { toFailure } from '../../../core/errors.ts';
import { baseName, FailureNotice, formatCount, ToneIcon } from '../../ui/index.ts';
import type { ForeignFile } from '../state/files.ts';
import { CreateForm } from './CreateForm.tsx';
import { Preview } from './Preview.tsx';

export default function ImportRange({ path, text }: ForeignFile): ReactNode {
  const { imported, failure } = useMemo(() => {
    try {
      return { imported: importTopology(text, path) };
    } catch (error) {
      return { failure: toFailure(error) };
    }
  }, [path, text]);
  return (
    <div className="scroll">
      <div className="start">
        <h1>Import {baseName(path)}</h1>
        {failure && <FailureNotice failure={failure} />}
        {imported && (
          <>
            <p className="muted">
              This {imported.format === 'compose' ? 'Compose file' : 'containerlab topology'}{' '}
              becomes a new range. The file itself is left as it is.
            </p>
            <Preview text={imported.yaml} />
            <CreateForm
              key={path}
              files={{ 'range.yaml': imported.yaml }}
              suggestedName={imported.name}
            />
            <h2>
              {imported.warnings.length > 0
                ? `${formatCount(imported.warnings.length, 'thing')} could not be carried over unchanged`
                : 'Everything was carried over'}
            </h2>
            <ul className="import-warnings">
              {imported.warnings.map(({ kind, line, path: where, message }) => (
                <li key={`${where} ${message}`}>
                  <ToneIcon tone={kind === 'isolation' ? 'warn' : 'info'} />
                  <span className="spacer">{message}</span>
                  <code className="faint">
                    {where}, line {line}
                  </code>
                </li>
              ))}
            </ul>
          </>
        )}
      </div>
    </div>
  );
}
