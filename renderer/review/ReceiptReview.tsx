import { FolderOpen } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import {
  containmentSentence,
  FINDING_WORDS,
  flowText,
} from '../../core/analysis/containment/words.ts';
import type {
  CheckedReceipt,
  ReceiptCheck,
} from '../../core/analysis/review/receipt/check-receipt.ts';
import { assessReceipt, CONTAINMENT_STANDINGS } from '../../core/verify/words/assess.ts';
import { api } from '../api/client.ts';
import { Button, baseName, Facts, Section, type Tone, Toolbar, toastFailure } from '../ui/index.ts';
import { choosePath } from '../window/choose-path.ts';
import { ViewLayout } from '../window/ViewLayout.tsx';
import { ConfirmKey } from './ConfirmKey.tsx';
import { KeyPanel, useGivenKey } from './KeyPanel.tsx';
import { Pending } from './Pending.tsx';
import { BackButton, type Subject } from './ReviewToolbar.tsx';
import { useTask } from './use-task.ts';
import { BadgeCard, Headline, NoteCards } from './Verdict.tsx';

const SIGNATURES: Record<ReceiptCheck['signature'], [Tone, string]> = {
  trusted: ['ok', 'was signed by a key that you trust'],
  'unknown-signer': ['warn', 'was signed by a key that you do not trust'],
  invalid: ['danger', 'was altered after it was signed'],
};
const MISMATCH: [Tone, string] = ['danger', 'was not signed by the key that you gave'];
const RECORDS: Record<ReceiptCheck['record'], [Tone, string]> = {
  'not-given': ['neutral', "its verdict is only the signer's word"],
  matches: ['ok', 'the record gives the same findings here'],
  differs: ['danger', 'the record gives other findings'],
  'other-record': ['danger', 'the record is not the one it was signed for'],
  broken: ['danger', 'the record is broken'],
};

function Badges({ check }: { check: CheckedReceipt }): ReactNode {
  const [signatureTone, signature] = check.isMismatch ? MISMATCH : SIGNATURES[check.signature];
  const [recordTone, record] = RECORDS[check.record];
  const containment = check.findings?.containment;
  const card = (name: string, tone: Tone, value: string, words: string): ReactNode => (
    <BadgeCard name={name} tone={tone} value={value} label={value.replace('-', ' ')}>
      <p>{words}</p>
    </BadgeCard>
  );
  const aboutRecord =
    check.record === 'not-given'
      ? 'Choose its record to work the verdict out here.'
      : `Here, ${record}.`;
  const unsupported = `It claims "${check.claimed_verdict}", and nothing that you trust supports that.`;
  const verdictTone = containment ? CONTAINMENT_STANDINGS[containment.verdict] : 'neutral';
  const aboutVerdict = containment ? containmentSentence(containment) : unsupported;
  return (
    <div className="review-badges">
      {card('signature', signatureTone, check.signature, `It ${signature}.`)}
      {card('record', recordTone, check.record, aboutRecord)}
      {card('containment', verdictTone, containment?.verdict ?? 'unsupported', aboutVerdict)}
      <NoteCards report={check} />
    </div>
  );
}

function Findings({ check, onConfirm }: { check: CheckedReceipt; onConfirm(): void }): ReactNode {
  return (
    <div className="scroll">
      <div className="review">
        <Headline {...assessReceipt(check)} />
        <Badges check={check} />
        {check.unconfirmed && <ConfirmKey fingerprint={check.unconfirmed} onConfirm={onConfirm} />}
        {check.findings?.containment?.violations.slice(0, 10).map((finding) => (
          <p key={JSON.stringify(finding.packets)}>
            <code>{flowText(finding)}</code> {FINDING_WORDS[finding.kind]}.
          </p>
        ))}
        <section className="review-card">
          <h3>Limits</h3>
          {check.limits.map((limit) => (
            <p key={limit}>{limit}</p>
          ))}
        </section>
      </div>
    </div>
  );
}

export function ReceiptReview({ subject }: { subject: Subject }): ReactNode {
  const { path: file, label, back } = subject;
  const [anchors, setAnchors] = useGivenKey(file);
  const [record, setRecord] = useState(subject.record);
  const { publicKey, keyConfirmed } = anchors ?? {};
  const task = useTask<CheckedReceipt>(
    useCallback(
      async (signal) =>
        (async function* () {
          yield {
            type: 'result' as const,
            result: await api.review.receipt({ file, record, publicKey, keyConfirmed }, { signal }),
          };
        })(),
      [file, record, publicKey, keyConfirmed],
    ),
  );
  const check = task.result;
  const toolbar = (
    <Toolbar title={baseName(label)}>
      <BackButton back={back} />
      <code className="faint truncate spacer">{label}</code>
      <Button
        icon={FolderOpen}
        variant="primary"
        onClick={() => choosePath('folder').then(setRecord, toastFailure)}
      >
        Choose its record…
      </Button>
    </Toolbar>
  );
  const explanation = publicKey
    ? 'Checked against the key that you gave.'
    : 'Checked against your trusted keys.';
  const inspector = (
    <div className="scroll">
      <KeyPanel
        explanation={explanation}
        label="Public key"
        isGiven={Boolean(publicKey)}
        onAnchor={setAnchors}
      />
      <Section title="Receipt">
        <Facts
          facts={{
            'Signed by': check?.signer?.name ?? check?.signer?.id,
            Issued: check?.issued_at,
            Record: record,
          }}
        />
      </Section>
    </div>
  );
  return (
    <ViewLayout id="review" toolbar={toolbar} inspector={inspector}>
      {check ? (
        <Findings check={check} onConfirm={() => setAnchors({ ...anchors, keyConfirmed: true })} />
      ) : (
        <Pending task={task} title="Verifying…" />
      )}
    </ViewLayout>
  );
}
