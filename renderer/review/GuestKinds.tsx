import type { ReactNode } from 'react';
import type { RecordedGuest } from '../../core/analysis/review/played.ts';
import { Facts, Section } from '../ui/index.ts';

const MOST_NAMED = 30;

function listed(names: string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}

export function GuestKinds({ guests }: { guests: RecordedGuest[] }): ReactNode {
  if (guests.length === 0) return null;
  const namesOf = (wanted: RecordedGuest['kind']): string =>
    listed(guests.filter(({ kind }) => kind === wanted).map(({ name }) => name));
  const containers = namesOf('container');
  return (
    <Section title="Guests">
      <Facts facts={{ VMs: namesOf('vm'), Containers: containers, Other: namesOf(null) }} />
      {containers && <p className="faint">Containers shared a kernel with the recorder.</p>}
    </Section>
  );
}
