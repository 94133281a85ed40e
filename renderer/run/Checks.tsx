import type { ReactNode } from 'react';
import type { Verification } from '../../core/runtime/run-events.ts';
import { EmptyState, ToneIcon } from '../ui/index.ts';

/** Declared against observed, failures first. */
export function Checks({ verifications }: { verifications: Verification[] }): ReactNode {
  if (verifications.length === 0) {
    return (
      <EmptyState title="Nothing has been checked here">
        A build compares each declared service, weakness and activity with the live guest. Guests
        taken from an earlier build were checked then.
      </EmptyState>
    );
  }
  const rows = verifications.map((check, key) => ({ ...check, key }));
  return (
    <div className="scroll">
      <table className="table run-checks">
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
