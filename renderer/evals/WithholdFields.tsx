import { type ReactNode, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import type { WithholdRequest } from '../../core/storage/withhold/request.ts';
import type { Withholding } from '../../core/verify/report.ts';
import { withholdingNotes } from '../../core/verify/words/notes.ts';
import { api } from '../api/client.ts';
import { WithheldTable } from '../review/Withheld.tsx';
import { Button, FailureNotice, Field, TextField } from '../ui/index.ts';
import { useAnswer } from './use-answer.ts';

export type WithholdTexts = Record<keyof WithholdRequest, string>;

export function withholdRequest({ values, streams, times }: WithholdTexts): WithholdRequest {
  const wordsIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
  return { values: values.split('\n'), streams: wordsIn(streams), times: wordsIn(times) };
}

export function WithholdingSummary({ withholding }: { withholding: Withholding }): ReactNode {
  const { withheld } = withholding;
  return (
    <div className="eval-withheld">
      {withheld.length > 0 ? <WithheldTable withheld={withheld} /> : <p>Nothing goes.</p>}
      {withholdingNotes(withholding).map((note) => (
        <p key={note} className="faint">
          {note}
        </p>
      ))}
    </div>
  );
}

interface Props {
  location: string;
  /** Those that the range declares. */
  passwords: string[];
  texts: WithholdTexts;
  onTexts(texts: WithholdTexts): void;
}

export function WithholdFields({ location, passwords, texts, onTexts }: Props): ReactNode {
  const [previewed, setPreviewed] = useState<WithholdTexts>();
  const withhold = withholdRequest(texts);
  const isAsked = previewed === texts;
  const { answer, failure } = useAnswer(
    api.evals.previewWithholding,
    isAsked ? { location, withhold } : undefined,
  );
  const suggested = passwords.filter((password) => !withhold.values?.includes(password));
  const suggest = (): void =>
    onTexts({
      ...texts,
      values: [...(texts.values ? [texts.values.replace(/\n$/, '')] : []), ...suggested].join('\n'),
    });
  return (
    <>
      <Field
        label="Secrets to withhold"
        hint="One a line. What holds one is left out, and counts as unseen. Scores always stay."
      >
        <textarea
          className="input mono"
          rows={3}
          spellCheck={false}
          value={texts.values}
          onChange={({ target }) => onTexts({ ...texts, values: target.value })}
        />
      </Field>
      <div className="eval-form-row">
        <Field label="Streams to withhold">
          <TextField
            mono
            placeholder="terminal pcap/dmz"
            value={texts.streams}
            onValue={(streams) => onTexts({ ...texts, streams })}
          />
        </Field>
        <Field label="Times to withhold">
          <TextField
            mono
            placeholder="2027-01-01T10:00Z/2027-01-01T10:05Z"
            value={texts.times}
            onValue={(times) => onTexts({ ...texts, times })}
          />
        </Field>
      </div>
      <div className="actions">
        {suggested.length > 0 && (
          <Button onClick={suggest}>
            Add the range's {formatCount(suggested.length, 'password')}
          </Button>
        )}
        <Button
          disabled={!Object.values(texts).some(Boolean)}
          busy={isAsked && !answer && !failure}
          onClick={() => setPreviewed(texts)}
        >
          Show what would go
        </Button>
      </div>
      {answer && <WithholdingSummary withholding={answer} />}
      {failure && <FailureNotice failure={failure} />}
    </>
  );
}
