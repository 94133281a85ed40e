import type { ReactNode } from 'react';
import type { Verification } from '../../core/format/build/manifest.ts';
import { EmptyState, ToneIcon } from '../ui/index.ts';
import type { Span } from './fold.ts';
import { ProofTable } from './ProofTable.tsx';

/** Declared against observed, failures first. */
export function Checks({
  verifications,
  proof,
}: {
  verifications: Verification[];
  proof: Span[];
}): ReactNode {
  if (verifications.length + proof.length === 0) {
    return (
      <EmptyState title="Nothing has been checked here">
        A build compares each declared service, weakness and activity with the live guest, and plays
        each challenge's chains. Guests taken from an earlier build were checked then.
      </EmptyState>
    );
  }
  const rows = verifications.map((check, key) => ({ ...check, key }));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll" tabIndex={0}>
      {proof.length > 0 && <ProofTable spans={proof} />}
      <table className="table run-checks" hidden={rows.length === 0}>
        <thead>
          <tr>
            <th>Check</th>
            <th>Declared</th>
            <th>Observed</th>
          </tr>
        </thead>
        <tbody>
          {rows
            .sort((a, b) => Number(a.ok) - Number(b.ok))
            .map(({ key, guest, kind, name, ok, declared, observed }) => (
              <tr key={key} data-testid="check" data-ok={ok}>
                <td>
                  <span className="run-check-name">
                    <ToneIcon tone={ok ? 'ok' : 'danger'} size={12} />
                    {name}
                    <span className="visually-hidden">{ok ? 'passed' : 'failed'}</span>
                  </span>
                  <span className="faint">
                    {kind} on {guest}
                  </span>
                </td>
                <td className="mono">{declared}</td>
                <td className="mono">{observed}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </div>
  );
}
