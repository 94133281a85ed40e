import { type ReactNode, useEffect, useState } from 'react';
import type { ListedReceipt } from '../../core/review/folder-receipts.ts';
import { api } from '../api/client.ts';
import { follow } from '../api/follow.ts';
import { Badge, toastFailure } from '../ui/index.ts';

export function useFolderReceipts(folder: string): ListedReceipt[] {
  const [receipts, setReceipts] = useState<ListedReceipt[]>([]);
  useEffect(() => {
    return follow<ListedReceipt>({
      open: (signal) => api.review.receipts({ folder }, { signal }),
      each: (receipt, first) => setReceipts((before) => [...(first ? [] : before), receipt]),
      failed: toastFailure,
    });
  }, [folder]);
  return receipts;
}

export function ReceiptTable(props: {
  receipts: ListedReceipt[];
  onOpen(receipt: ListedReceipt): void;
}): ReactNode {
  const { receipts, onOpen } = props;
  if (receipts.length === 0) return null;
  return (
    <table className="table review-many" aria-label="Receipts">
      <thead>
        <tr>
          <th>Receipt</th>
          <th>Signature</th>
          <th>Containment, in its signer's word</th>
        </tr>
      </thead>
      <tbody>
        {receipts.map((receipt) => {
          const { name, check, failure } = receipt;
          const isTrusted = check?.signature === 'trusted';
          return (
            <tr key={name}>
              <td>
                <button type="button" onClick={() => onOpen(receipt)}>
                  {name}
                </button>
                {failure && <small className="faint">{failure.message}</small>}
              </td>
              <td>
                <Badge tone={isTrusted ? 'ok' : 'danger'}>{check?.signature ?? 'unread'}</Badge>
              </td>
              <td className="muted">{isTrusted && check.findings?.containment.verdict}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
