import type { ReactNode } from 'react';
import { parseService, SERVICE_HINT } from '../../../core/base/service.ts';
import { routersForRule } from '../../../core/model/edit/rule-operations.ts';
import type { Layout } from '../../topology/layout.ts';
import { Button, Dialog, Field, TextField } from '../../ui/index.ts';
import { useKept } from '../../window/kept.ts';
import { suggestedServices } from '../inspector/suggestions.ts';
import { useDesign } from '../state/store.ts';
import { addRuleBetween, mayBeStep, useConnecting } from './connecting.ts';

export function RuleDialog({
  layout,
  from,
  to,
}: {
  layout: Layout;
  from: string;
  to: string;
}): ReactNode {
  const outline = useDesign((state) => state.analysis.outline);
  const definition = useDesign((state) => state.range.definition);
  const [text, setText] = useKept(`rule:${definition}:${from}:${to}`, '');
  const services = text.split(/[\s,]+/).filter(Boolean);
  const isValid = services.length > 0 && services.every(parseService);
  const { routers, isFirstRule } = routersForRule(outline, from, to);
  const close = (): void => useConnecting.setState({ request: undefined });
  const add = (action: 'allow' | 'deny'): void => {
    close();
    setText('');
    addRuleBetween(layout, { from, to, action, services });
  };
  const toggle = (service: string): void =>
    setText(
      (services.includes(service)
        ? services.filter((s) => s !== service)
        : [...services, service]
      ).join(', '),
    );
  const where =
    routers.length > 0
      ? `It goes in the ACL of ${routers.join(' and ')}, with any routes that it needs.`
      : 'A router is added to join them.';
  return (
    <Dialog
      title={`Rule from ${from} to ${to}`}
      description={
        isFirstRule ? `${where} With its first rule, a router drops everything else.` : where
      }
      onClose={close}
      hasCancel
      footer={
        <>
          {mayBeStep(outline, from, to) && (
            <Button
              variant="ghost"
              onClick={() => {
                close();
                useDesign.setState({ stepLine: { from, to } });
              }}
            >
              Add an attack step instead…
            </Button>
          )}
          <Button disabled={!isValid} onClick={() => add('deny')}>
            Deny
          </Button>
          <Button variant="primary" disabled={!isValid} onClick={() => add('allow')}>
            Allow
          </Button>
        </>
      }
    >
      <Field label="Services" hint={SERVICE_HINT}>
        <TextField
          mono
          value={text}
          aria-invalid={services.length > 0 && !isValid}
          onValue={setText}
          onKeyDown={(event) => event.key === 'Enter' && isValid && add('allow')}
        />
      </Field>
      <div className="chips">
        {suggestedServices(outline, to).map(({ value, label }) => (
          <button
            key={value}
            type="button"
            className="chip"
            aria-pressed={services.includes(value)}
            onClick={() => toggle(value)}
          >
            {value} <span className="faint">{label}</span>
          </button>
        ))}
      </div>
    </Dialog>
  );
}
