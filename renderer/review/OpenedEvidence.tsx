import { LockKeyhole } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import type { Contents } from '../../core/analysis/review/studio.ts';
import { api } from '../api/client.ts';
import { baseName, EmptyState, Toolbar } from '../ui/index.ts';
import { noteCopy } from '../window/temporary-copies.ts';
import { EntryForm } from './EntryForm.tsx';
import { EvalReview } from './EvalReview.tsx';
import { ManyReview } from './ManyReview.tsx';
import { Pending } from './Pending.tsx';
import { ReceiptReview } from './ReceiptReview.tsx';
import { RecordReview } from './RecordReview.tsx';
import { BackButton, type Subject } from './ReviewToolbar.tsx';
import { useTask } from './use-task.ts';
import { VaultReview } from './VaultReview.tsx';

/** One of many that cannot be opened must not be a dead end. */
function withWayBack({ label, back }: Subject, content: ReactNode): ReactNode {
  if (!back) return content;
  return (
    <>
      <Toolbar title={baseName(label)}>
        <BackButton back={back} />
      </Toolbar>
      {content}
    </>
  );
}

/** Finds out what is at a path, unpacking it if need be, and shows the review that suits it. */
export function OpenedEvidence({ subject }: { subject: Subject }): ReactNode {
  const [secret, setSecret] = useState<string>();
  const task = useTask<Contents>(
    useCallback(
      (signal) => api.review.open({ location: subject.path, secret }, { signal }),
      [subject, secret],
    ),
  );
  const copy = task.result?.unpacked;
  useEffect(() => {
    if (copy) noteCopy('unpacked', copy);
  }, [copy]);
  if (task.failure?.code === 'archive-encrypted') {
    const form = (
      <EntryForm
        type="password"
        label="Passphrase or age identity"
        action="Decrypt"
        onSubmit={setSecret}
      />
    );
    return withWayBack(
      subject,
      <EmptyState icon={LockKeyhole} title="This archive is encrypted" actions={form}>
        {secret ? (
          <p role="alert">{task.failure.message}</p>
        ) : (
          'It is decrypted into a private folder, which goes when the studio closes.'
        )}
      </EmptyState>,
    );
  }
  if (!task.result) return withWayBack(subject, <Pending task={task} title="Opening…" />);
  const { found, hasCompanions, unpacked } = task.result;
  const [{ kind, path }] = found;
  if (found.length > 1 || hasCompanions || kind === 'skipped') {
    return (
      <ManyReview
        subject={{ ...subject, path: unpacked ?? subject.path, reopen: task.again }}
        renderOne={(one) => <OpenedEvidence subject={one} />}
      />
    );
  }
  const archive = unpacked && !secret ? subject.path : undefined;
  const one = { ...subject, path, archive, reopen: unpacked ? task.again : undefined };
  if (kind === 'eval') return <EvalReview subject={one} />;
  if (kind === 'receipt') return <ReceiptReview subject={one} />;
  if (kind === 'journal' || kind === 'vault') return <VaultReview subject={one} format={kind} />;
  return <RecordReview subject={one} />;
}
