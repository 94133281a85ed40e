import type { ReactNode } from 'react';
import type { Withheld } from '../../core/verify/report.ts';
import { WITHHELD_COLUMNS, withheldRows } from '../../core/verify/words/notes.ts';
import { Table } from '../ui/index.ts';
import './withheld.css';

const SHOWN = 200;

export function WithheldTable({ withheld }: { withheld: Withheld[] }): ReactNode {
  return (
    <>
      <Table columns={WITHHELD_COLUMNS} data-testid="withheld">
        {withheldRows(withheld.slice(0, SHOWN)).map(([name, amount, when]) => (
          <tr key={name}>
            <td className="mono">{name}</td>
            <td className="withheld-amount">{amount}</td>
            <td>{when}</td>
          </tr>
        ))}
      </Table>
      {withheld.length > SHOWN && <p className="faint">And {withheld.length - SHOWN} more.</p>}
    </>
  );
}

export function WithheldCard({ withheld }: { withheld?: Withheld[] }): ReactNode {
  if (!withheld) return null;
  return (
    <section className="review-card">
      <h3>Withheld by the sender</h3>
      <WithheldTable withheld={withheld} />
    </section>
  );
}
