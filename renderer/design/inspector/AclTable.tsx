import { ArrowRight, GripVertical, Plus } from 'lucide-react';
import { type DragEvent, type ReactNode, useState } from 'react';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { assignment, listAt } from '../../../core/model/edit/change.ts';
import type { OutlineGuest } from '../../../core/model/edit/outline.ts';
import { addRule, ruleOf } from '../../../core/model/edit/rule-operations.ts';
import { IconButton } from '../../ui/index.ts';
import { removeRule } from '../state/canvas-actions.ts';
import { changeRange, perform } from '../state/editing.ts';
import { select, useDesign } from '../state/store.ts';
import { ChipsInput, ChoiceInput, FieldProblems, FormGroup, TextInput } from './controls.tsx';
import { ItemActions } from './ListItems.tsx';
import { schemaAt } from './schema.ts';
import { suggestedServices } from './suggestions.ts';

const BY_ADDRESS = 'an address…';
/** With more names than this, typing one is quicker than a list. */
const MOST_CHOICES = 80;

function Endpoint({ loc, value, label }: { loc: Loc; value: string; label: string }): ReactNode {
  const outline = useDesign((state) => state.analysis.outline);
  const commit = (text: string): void =>
    void changeRange(assignment(loc, text === BY_ADDRESS ? '0.0.0.0/0' : text));
  const names = [...outline.networks, ...outline.guests].map(({ name }) => name);
  if (outline.nodes.has(value) && names.length <= MOST_CHOICES) {
    return (
      <ChoiceInput label={label} value={value} choices={[...names, BY_ADDRESS]} onCommit={commit} />
    );
  }
  const suggestions = names.slice(0, MOST_CHOICES).map((name) => ({ value: name }));
  return <TextInput label={label} value={value} suggestions={suggestions} onCommit={commit} />;
}

export function AclTable({ router }: { router: OutlineGuest }): ReactNode {
  const outline = useDesign((state) => state.analysis.outline);
  const current = useDesign((state) => state.selection.rule);
  const [drag, setDrag] = useState<{ from: number; to: number }>();
  const acl = [...router.loc, 'acl'];
  const rules = listAt(outline.written, acl).map(ruleOf);
  const selectRule = (rule?: number): void => select([router.name], { rule });
  const dropSide =
    drag && drag.from !== drag.to ? (drag.from < drag.to ? 'after' : 'before') : undefined;

  function add(): void {
    const [from = '', to = ''] = router.interfaces.map(({ network }) => network);
    if (perform(addRule(router.name, { from, to, action: 'allow', services: [] })))
      selectRule(rules.length);
  }

  function dragOver(event: DragEvent, to: number): void {
    if (!drag) return;
    event.preventDefault();
    if (drag.to !== to) setDrag({ ...drag, to });
  }

  return (
    <FormGroup
      name="ACL"
      description={schemaAt(acl).description}
      actions={<IconButton icon={Plus} label="Add a rule" onClick={add} />}
    >
      <ol className="acl">
        {rules.map(({ from, to, action, services }, index) => {
          const [loc, name] = [[...acl, index], `rule ${index + 1}`];
          return (
            <li
              key={name}
              aria-label={name}
              aria-current={index === current || undefined}
              data-drop={drag?.to === index ? dropSide : undefined}
              onDragOver={(event) => dragOver(event, index)}
              onDrop={() =>
                drag &&
                changeRange({ op: 'move', loc: acl, from: drag.from, to: index }) &&
                selectRule(index)
              }
            >
              <div className="acl-head">
                <button
                  type="button"
                  className="acl-grip"
                  aria-label={`Select ${name}`}
                  draggable
                  onClick={() => selectRule(index)}
                  onDragStart={() => setDrag({ from: index, to: index })}
                  onDragEnd={() => setDrag(undefined)}
                >
                  <GripVertical size={13} aria-hidden />
                  {index + 1}
                </button>
                <span className="acl-action" data-action={action}>
                  <ChoiceInput
                    label="action"
                    value={action}
                    choices={['allow', 'deny']}
                    onCommit={(next) => changeRange({ op: 'rename', loc, from: action, to: next })}
                  />
                </span>
                <span className="spacer" />
                <ItemActions
                  loc={loc}
                  name={name}
                  count={rules.length}
                  onMoved={selectRule}
                  onRemove={() => removeRule(router.name, index) && selectRule()}
                />
              </div>
              <div className="acl-ends">
                <Endpoint label="from" loc={[...loc, 'from']} value={from} />
                <ArrowRight size={13} aria-hidden />
                <Endpoint label="to" loc={[...loc, 'to']} value={to} />
              </div>
              <ChipsInput
                label="services"
                values={services}
                suggestions={suggestedServices(outline, to)}
                onCommit={(values) => changeRange(assignment([...loc, action], values))}
              />
              <FieldProblems loc={loc} deep />
            </li>
          );
        })}
      </ol>
      <small className="faint">
        {rules.length > 0
          ? 'The first match decides. Everything else is dropped.'
          : 'With no rule, it forwards everything.'}
      </small>
    </FormGroup>
  );
}
