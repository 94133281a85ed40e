import { type ReactNode, useState } from 'react';
import type { GivenKey as GivenAnchors } from '../../core/analysis/review/anchor-origin.ts';
import { StudioError } from '../../core/base/errors.ts';
import { DIGEST } from '../../core/format/journal/entry.ts';
import { Button, Field, Section } from '../ui/index.ts';
import { chooseAndOpen } from '../window/choose-path.ts';
import { giveAnchors, useDroppedAnchor, useGivenAnchors } from './given-anchors.ts';

/** A public key or an entry's hash, from pasted or dropped text. */
function anchorsIn(text: string, publicKeyFile?: string): GivenAnchors | undefined {
  if (text.includes('BEGIN PUBLIC KEY')) return { publicKey: text, publicKeyFile };
  const head = text.trim().toLowerCase();
  return DIGEST.test(head) ? { head } : undefined;
}

interface KeyPanelProps {
  /** What it was checked against, or how to get something to check it against. */
  explanation: string;
  label: string;
  isGiven: boolean;
  onAnchor(anchors?: GivenAnchors): void;
}

export function KeyPanel({ explanation, label, isGiven, onAnchor }: KeyPanelProps): ReactNode {
  const [text, setText] = useState('');
  const anchors = anchorsIn(text);
  const error =
    text.trim() && !anchors ? 'This is neither a PEM public key nor 64 hex digits.' : undefined;
  return (
    <Section title="Anchor">
      <p className="muted" data-testid="anchor-source">
        {explanation}
      </p>
      <Field label={label} error={error}>
        <textarea
          className="input mono review-anchor"
          rows={3}
          spellCheck={false}
          placeholder="Paste it, or drop its file"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </Field>
      <div className="actions">
        <Button disabled={!anchors} onClick={() => onAnchor(anchors)}>
          Check against this
        </Button>
        <Button variant="ghost" onClick={() => chooseAndOpen('file')}>
          Choose a file…
        </Button>
        {isGiven && (
          <Button variant="ghost" onClick={() => onAnchor()}>
            Forget
          </Button>
        )}
      </div>
    </Section>
  );
}

/** The anchors that the reviewer gave, by pasting or by dropping a key. */
export function useGivenKey(
  location: string,
): [GivenAnchors | undefined, (anchors?: GivenAnchors) => void] {
  const anchors = useGivenAnchors(location);
  const setAnchors = (given?: GivenAnchors): void => giveAnchors(location, given);
  useDroppedAnchor((text, path) => {
    const dropped = anchorsIn(text, path);
    if (!dropped)
      throw new StudioError(
        'invalid-anchor',
        "A binding anchors only a range's record.",
        "Drop the signer's public key.",
      );
    setAnchors(dropped);
  });
  return [anchors, setAnchors];
}
