import type { ReactNode } from 'react';
import { formatScore } from '../../core/analysis/review/outcome-words.ts';
import type { Chain, Verification } from '../../core/format/build/manifest.ts';
import { CHAIN_PURPOSES } from '../score/chains.ts';
import { EmptyState, type Look, Table, ToneIcon } from '../ui/index.ts';
import type { Span } from './fold.ts';
import { outcomeLooks } from './labels.ts';

const PROOF_COLUMNS = ['Proof', 'Expected', 'Outcome'];
const PASSED: Look = { tone: 'ok', label: 'passed' };

function CheckName(props: { name: string; look: Look; children: ReactNode }): ReactNode {
  const { name, look, children } = props;
  return (
    <td>
      <span className="run-check-name">
        <ToneIcon tone={look.tone} size={12} />
        {name}
        <span className="visually-hidden">{look.label}</span>
      </span>
      <span className="faint">{children}</span>
    </td>
  );
}

function outcomeText({ outcome, fields: { error, score, validity, rc } }: Span): string {
  const scored = typeof score === 'number' && `Scored ${formatScore(score)}, ${validity}`;
  if (outcome === 'fail') return (!rc && scored) || error || 'failed';
  return outcome === 'ok' ? scored || 'Nothing answered' : outcomeLooks[outcome].label;
}

/** The containment stage and each chain of a build's proof. */
function ProofTable({ spans }: { spans: Span[] }): ReactNode {
  return (
    <Table className="run-checks run-proof" aria-label="Proof" columns={PROOF_COLUMNS}>
      {spans.map((span) => {
        const { check = 'containment', challenge } = span.fields;
        return (
          <tr key={span.index} data-testid="proof" data-ok={span.outcome !== 'fail'}>
            <CheckName name={String(check)} look={outcomeLooks[span.outcome]}>
              {challenge ? `check of ${challenge}` : 'of the attack box'}
            </CheckName>
            <td>{CHAIN_PURPOSES[check as Chain] ?? 'Only what is declared answers'}</td>
            <td>{outcomeText(span)}</td>
          </tr>
        );
      })}
    </Table>
  );
}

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
        each challenge's checks. Guests taken from an earlier build were checked then.
      </EmptyState>
    );
  }
  const rows = verifications.map((check, key) => ({ ...check, key }));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div className="scroll" tabIndex={0}>
      {proof.length > 0 && <ProofTable spans={proof} />}
      <Table
        className="run-checks"
        columns={['Check', 'Declared', 'Observed']}
        hidden={rows.length === 0}
      >
        {rows
          .sort((a, b) => Number(a.ok) - Number(b.ok))
          .map(({ key, guest, kind, name, ok, declared, observed }) => (
            <tr key={key} data-testid="check" data-ok={ok}>
              <CheckName name={name} look={ok ? PASSED : outcomeLooks.fail}>
                {kind} on {guest}
              </CheckName>
              <td className="mono">{declared}</td>
              <td className="mono">{observed}</td>
            </tr>
          ))}
      </Table>
    </div>
  );
}
