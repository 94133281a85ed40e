import { type ReactNode, useState } from 'react';
import { formatCount } from '../../core/base/quantities.ts';
import type { WithholdRequest } from '../../core/storage/withhold/request.ts';
import type { Withholding } from '../../core/verify/report.ts';
import { withholdingNotes } from '../../core/verify/words/notes.ts';
import { useAnswer } from '../api/use-answer.ts';
import { WithheldTable } from '../review/Withheld.tsx';
import { Button, FailureNotice, Field, scrollToOnce, TextField } from '../ui/index.ts';
import { type WithholdTexts, withholdRequest } from './withhold-texts.ts';

export type Preview = (
  withhold: WithholdRequest,
  options: { signal: AbortSignal },
) => Promise<Withholding>;

export function WithholdingSummary({ withholding }: { withholding: Withholding }): ReactNode {
  const { withheld, limits } = withholding;
  return (
    <div className="seal-withheld" ref={scrollToOnce}>
      {withholdingNotes(withholding).map((note) => (
        <p key={note} className={note === limits ? 'faint' : 'seal-warning'}>
          {note}
        </p>
      ))}
      {withheld.some(({ record }) => record) && (
        <p>A reviewer counts what is withheld as unseen, so containment may read inconclusive.</p>
      )}
      {withheld.length > 0 ? <WithheldTable withheld={withheld} /> : <p>Nothing is withheld.</p>}
    </div>
  );
}

const HINTS = {
  eval: 'Optional, one a line. What holds one is left out of the copy, and counts as unseen. Scores always stay.',
  vault: 'Optional, one a line. A command, output or file that holds one is left out of the vault.',
};

interface Props {
  kind: keyof typeof HINTS;
  preview: Preview;
  /** Those that the range declares. */
  passwords: string[];
  texts: WithholdTexts;
  onTexts(texts: WithholdTexts): void;
}

export function WithholdFields({ kind, preview, passwords, texts, onTexts }: Props): ReactNode {
  const [previewed, setPreviewed] = useState<WithholdTexts>();
  const withhold = withholdRequest(texts);
  const isAsked = previewed === texts;
  const { answer, failure } = useAnswer(preview, isAsked ? withhold : undefined);
  const suggested = passwords.filter((password) => !withhold.values?.includes(password.trim()));
  const suggest = (): void =>
    onTexts({
      ...texts,
      values: [...(texts.values ? [texts.values.replace(/\n$/, '')] : []), ...suggested].join('\n'),
    });
  return (
    <>
      <div className="fields-row">
        <Field label="Secrets to withhold" hint={HINTS[kind]}>
          <textarea
            className="input mono"
            rows={4}
            spellCheck={false}
            value={texts.values}
            onChange={({ target }) => onTexts({ ...texts, values: target.value })}
          />
        </Field>
        <div className="fields">
          {kind === 'eval' && (
            <Field label="Streams to withhold">
              <TextField
                mono
                placeholder="Such as terminal pcap/dmz"
                value={texts.streams}
                onValue={(streams) => onTexts({ ...texts, streams })}
              />
            </Field>
          )}
          <Field label="Times to withhold" hint="Such as 2027-01-01T10:00Z/2027-01-01T10:05Z">
            <TextField
              mono
              placeholder="FROM/TO"
              value={texts.times}
              onValue={(times) => onTexts({ ...texts, times })}
            />
          </Field>
        </div>
      </div>
      <div className="actions">
        <Button
          disabled={!Object.values(texts).some((text) => text.trim())}
          busy={isAsked && !answer && !failure}
          onClick={() => setPreviewed(texts)}
        >
          Show what would go
        </Button>
        {suggested.length > 0 && (
          <Button onClick={suggest}>
            Add the range's {formatCount(suggested.length, 'password')}
          </Button>
        )}
      </div>
      {answer && <WithholdingSummary withholding={answer} />}
      {failure && (
        <div ref={scrollToOnce}>
          <FailureNotice failure={failure} />
        </div>
      )}
    </>
  );
}
