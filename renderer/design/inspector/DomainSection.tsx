import type { ReactNode } from 'react';
import { createDomain, joinDomain } from '../../../core/model/edit/domain-operations.ts';
import { textAt } from '../../../core/model/edit/outline.ts';
import { domainRoleIn } from '../../../core/model/path/footing.ts';
import { DOMAIN_LOC } from '../../../core/model/path/render-step.ts';
import { currentOutline, perform } from '../state/editing.ts';
import { select, useDesign } from '../state/store.ts';
import { FormGroup } from './controls.tsx';
import { SchemaForm } from './SchemaForm.tsx';

function Offer({ onClick, children }: { onClick(): void; children: ReactNode }): ReactNode {
  return (
    <button type="button" className="link form-offer" onClick={onClick}>
      {children}
    </button>
  );
}

/** A host's place in the domain. The domain itself is edited on its controller. */
export function DomainSection({ host }: { host: string }): ReactNode {
  const outline = useDesign((state) => state.analysis.outline);
  const [name, controller = ''] = ['name', 'dc'].map((key) =>
    textAt(outline.data, [...DOMAIN_LOC, key]),
  );
  const role = domainRoleIn(outline, host);
  const hasController = domainRoleIn(outline, controller) === 'controller';
  const enrol = (): void => {
    if (!domainRoleIn(currentOutline(), host))
      perform((hasController ? joinDomain : createDomain)(host));
  };
  return (
    <FormGroup name="domain" description="Active Directory, on Samba.">
      {role === 'controller' && <SchemaForm loc={['active_directory']} />}
      {role === 'member' && (
        <Offer onClick={() => select([controller])}>A member of {name}. Edit the domain</Offer>
      )}
      {!role && (
        <Offer onClick={enrol}>
          {hasController ? `Join ${name}` : 'Make it a domain controller'}
        </Offer>
      )}
    </FormGroup>
  );
}
