import type { ReactNode } from 'react';
import { formatScore } from '../../core/analysis/review/outcome-words.ts';
import type { Chain } from '../../core/format/build/manifest.ts';
import { CHAIN_PURPOSES } from '../score/chains.ts';
import { ToneIcon } from '../ui/index.ts';
import type { Span } from './fold.ts';
import { outcomeLooks } from './labels.ts';

function outcomeText({ outcome, fields: { error, score, validity, rc } }: Span): string {
  const scored = typeof score === 'number' && `Scored ${formatScore(score)}, ${validity}`;
  if (outcome === 'fail') return (!rc && scored) || error || 'failed';
  return outcome === 'ok' ? scored || 'Nothing answered' : outcomeLooks[outcome].label;
}

/** The containment stage and each chain of a build's proof. */
export function ProofTable({ spans }: { spans: Span[] }): ReactNode {
  return (
    <table className="table run-checks run-proof" aria-label="Proof">
      <thead>
        <tr>
          <th>Proof</th>
          <th>Expected</th>
          <th>Outcome</th>
        </tr>
      </thead>
      <tbody>
        {spans.map((span) => {
          const { check = 'containment', challenge } = span.fields;
          const { tone, label } = outcomeLooks[span.outcome];
          return (
            <tr key={span.index} data-testid="proof" data-ok={span.outcome !== 'fail'}>
              <td>
                <span className="run-check-name">
                  <ToneIcon tone={tone} size={12} />
                  {String(check)}
                  <span className="visually-hidden">{label}</span>
                </span>
                <span className="faint">
                  {challenge ? `chain of ${challenge}` : 'of the attack box'}
                </span>
              </td>
              <td>{CHAIN_PURPOSES[check as Chain] ?? 'Only what is declared answers'}</td>
              <td>{outcomeText(span)}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
