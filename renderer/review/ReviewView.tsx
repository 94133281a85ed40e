import { type ReactNode, useMemo, useState } from 'react';
import { useCommands } from '../window/commands.ts';
import { useNavigation } from '../window/navigation.ts';
import { AddressDialog, ChooseEvidence } from './ChooseEvidence.tsx';
import { OpenedEvidence } from './OpenedEvidence.tsx';
import './review.css';
import './opening.css';

export default function ReviewView(): ReactNode {
  const target = useNavigation(({ review }) => review);
  const subject = useMemo(
    () => target && { path: target.location, label: target.location },
    [target],
  );
  const [asksAddress, setAsksAddress] = useState(false);
  useCommands([
    { id: 'review.address', title: 'Verify from S3…', run: () => setAsksAddress(true) },
  ]);
  return (
    <>
      {subject ? <OpenedEvidence key={subject.path} subject={subject} /> : <ChooseEvidence />}
      {asksAddress && <AddressDialog onClose={() => setAsksAddress(false)} />}
    </>
  );
}
