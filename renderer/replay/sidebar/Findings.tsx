import { Pencil } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import type { Finding } from '../../../core/format/findings.ts';
import {
  Button,
  Dialog,
  EmptyState,
  Field,
  Form,
  IconButton,
  TextField,
  toastFailure,
} from '../../ui/index.ts';
import { useKept } from '../../window/kept.ts';
import { changeFindings, draftKey, editFinding, keepDraft } from '../bookmark.ts';
import { MomentRow } from '../MomentRow.tsx';
import { pickFinding } from '../pick.ts';
import { ReportButton } from '../ReportButton.tsx';
import { useReplay, useReplayStore } from '../replay-state.ts';

const useUnsaved = (): Finding | undefined =>
  useKept<Finding | undefined>(useReplay(draftKey), undefined)[0];

export function FindingDialog(): ReactNode {
  const store = useReplayStore();
  const draft = useReplay((state) => state.editing);
  const unsaved = useUnsaved();
  const isKept = useReplay(({ findings }) => findings.some(({ id }) => id === draft?.id));
  const isBeside = useReplay(({ recording }) => recording.notebook === recording.location);
  const form = useId();
  if (!draft) return null;
  const { title, note, quote, citation } = draft;
  const close = (): void =>
    store.setState(unsaved ? { editing: undefined, sidebar: 'findings' } : { editing: undefined });
  const save = (): void => {
    const put = { ...draft, title: title.trim() || 'Bookmark' };
    changeFindings(store, { put }).catch(toastFailure);
  };
  const footer = (
    <>
      {isKept && (
        <Button
          variant="danger"
          onClick={() => changeFindings(store, { remove: draft.id }).catch(toastFailure)}
        >
          Delete
        </Button>
      )}
      <span className="spacer" />
      <Button onClick={() => keepDraft(store, undefined)}>{unsaved ? 'Discard' : 'Cancel'}</Button>
      <Button variant="primary" type="submit" form={form}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog
      title="Finding"
      description={
        isBeside
          ? 'It is kept beside what you opened, never in it.'
          : 'It is kept on this machine, and shows whenever you open this here.'
      }
      width={620}
      onClose={close}
      footer={footer}
    >
      <Form id={form} className="finding-form" onSubmit={save}>
        <Field label="Title">
          <TextField
            value={title}
            maxLength={300}
            onValue={(title) => keepDraft(store, { ...draft, title })}
          />
        </Field>
        <Field
          label="Note"
          hint={
            citation &&
            `Cites ${citation.stream}#${citation.seq}, SHA-256 ${citation.sha256.slice(0, 16)}…`
          }
        >
          <textarea
            className="input"
            rows={4}
            value={note}
            maxLength={20_000}
            onChange={({ target }) => keepDraft(store, { ...draft, note: target.value })}
          />
        </Field>
        {quote && <pre>{quote}</pre>}
      </Form>
    </Dialog>
  );
}

export function Findings(): ReactNode {
  const store = useReplayStore();
  const findings = useReplay((state) => state.findings);
  const unsaved = useUnsaved();
  if (findings.length === 0 && !unsaved) {
    return (
      <EmptyState title="No findings yet">
        Press B to bookmark the step, process, message, line or packet that you picked, or else the
        screen.
      </EmptyState>
    );
  }
  return (
    <>
      <div className="scroll moments">
        {unsaved && (
          <div className="finding" data-testid="unsaved-finding">
            <MomentRow
              moment={{ wall: unsaved.wall, text: `Not saved: ${unsaved.title}` }}
              detail={unsaved.note}
              onClick={() => editFinding(store, unsaved)}
            />
          </div>
        )}
        {findings.map((finding) => (
          <div key={finding.id} className="finding" data-testid="finding">
            <MomentRow
              moment={{ wall: finding.wall, text: finding.title }}
              detail={finding.note}
              onClick={() => pickFinding(store, finding).catch(toastFailure)}
            />
            <IconButton
              icon={Pencil}
              label="Edit the finding"
              onClick={() => editFinding(store, finding)}
            />
          </div>
        ))}
      </div>
      <ReportButton />
    </>
  );
}
