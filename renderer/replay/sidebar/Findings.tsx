import { FileDown, Pencil } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { copyKindOf } from '../../frame/temporary-copies.ts';
import {
  Button,
  Dialog,
  EmptyState,
  Field,
  IconButton,
  TextField,
  toastFailure,
} from '../../ui/index.ts';
import { changeFindings } from '../bookmark.ts';
import { exportReport } from '../exports.ts';
import { goToMoment, useReplay, useReplayStore } from '../replay-state.ts';
import { MomentRow } from './MomentRow.tsx';

const WHERE_KEPT = {
  original: 'It is kept beside the recording, never in it.',
  dropped:
    'This is a dropped copy, whose findings go when the studio ends. Export them, or use Open on the original.',
  unpacked:
    'This is an unpacked copy, whose findings are temporary. Export them, or unpack the archive yourself.',
};

export function FindingDialog(): ReactNode {
  const store = useReplayStore();
  const draft = useReplay((state) => state.draft);
  const isKept = useReplay(({ findings }) => findings.some(({ id }) => id === draft?.id));
  const copy = useReplay(({ recording }) => copyKindOf(recording.location));
  const form = useId();
  if (!draft) return null;
  const { title, note, quote, citation } = draft;
  const close = (): void => store.setState({ draft: undefined });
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
      <Button onClick={close}>Cancel</Button>
      <Button variant="primary" type="submit" form={form}>
        Save
      </Button>
    </>
  );
  return (
    <Dialog
      title="Finding"
      description={WHERE_KEPT[copy ?? 'original']}
      width={620}
      onClose={close}
      footer={footer}
    >
      <form
        id={form}
        className="finding-form"
        onSubmit={(event) => {
          event.preventDefault();
          changeFindings(store, { put: { ...draft, title: title.trim() || 'Bookmark' } }).catch(
            toastFailure,
          );
        }}
      >
        <Field label="Title">
          <TextField
            value={title}
            maxLength={300}
            onChange={({ target }) => store.setState({ draft: { ...draft, title: target.value } })}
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
            onChange={({ target }) => store.setState({ draft: { ...draft, note: target.value } })}
          />
        </Field>
        {quote && <pre>{quote}</pre>}
      </form>
    </Dialog>
  );
}

export function Findings(): ReactNode {
  const store = useReplayStore();
  const findings = useReplay((state) => state.findings);
  if (findings.length === 0) {
    return (
      <EmptyState title="No findings yet">
        Press B to bookmark the chosen packet, or the screen at the playhead.
      </EmptyState>
    );
  }
  return (
    <>
      <div className="scroll moments">
        {findings.map((finding) => (
          <div key={finding.id} className="finding" data-testid="finding">
            <MomentRow
              moment={{ wall: finding.wall, text: finding.title }}
              detail={finding.note}
              onClick={() =>
                goToMoment(store, { wall: finding.wall, lane: finding.citation?.stream ?? '' })
              }
            />
            <IconButton
              icon={Pencil}
              label="Edit the finding"
              onClick={() => store.setState({ draft: finding })}
            />
          </div>
        ))}
      </div>
      <div className="sidebar-head">
        <Button icon={FileDown} onClick={() => exportReport(store)}>
          Export report
        </Button>
      </div>
    </>
  );
}
