import { Plus, X } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { assignment } from '../../../core/model/edit/change.ts';
import { keysAt } from '../../../core/model/edit/container-operations.ts';
import { textAt } from '../../../core/model/edit/outline.ts';
import { IconButton, MenuButton } from '../../ui/index.ts';
import { changeFile } from '../state/editing.ts';
import { useDesign } from '../state/store.ts';
import { ChoiceInput, FieldProblems, FormGroup, TextInput, useWrittenFile } from './controls.tsx';
import { choicesOf, schemaAt } from './schema.ts';
import { namesFor } from './suggestions.ts';

/** A mapping from names to single values, as `environment` is. */
export function PairsField({ loc }: { loc: Loc }): ReactNode {
  const outline = useDesign((state) => state.analysis.outline);
  const file = useWrittenFile(loc);
  const name = String(loc.at(-1));
  const keys = keysAt(file, loc);
  const choices = choicesOf(schemaAt([...loc, '']));
  const offered = namesFor(outline, loc)?.filter((key) => !keys.includes(key));
  const set = (key: string, value: string | undefined): boolean =>
    changeFile(assignment([...loc, key], value));

  function addTyped(text: string): boolean {
    const [key = '', ...value] = text.split('=');
    // A name typed by itself must not empty the value that it has.
    if (value.length === 0 && (key.trim() === '' || keys.includes(key.trim()))) return true;
    return set(key.trim(), value.join('='));
  }

  const menu = offered && offered.length > 0 && (
    <MenuButton
      icon={Plus}
      label={`Add to ${name}`}
      items={offered.map((key) => ({ label: key, run: () => set(key, choices?.[0] ?? '') }))}
    />
  );
  return (
    <FormGroup name={name} description={schemaAt(loc).description} actions={menu}>
      {keys.map((key) => {
        const value = textAt(file, [...loc, key]) ?? '';
        const field = { label: key, value, onCommit: (text: string) => set(key, text) };
        return (
          <Fragment key={key}>
            <div className="form-pair">
              <span className="mono" title={key}>
                {key}
              </span>
              {choices ? (
                <ChoiceInput {...field} choices={choices} />
              ) : (
                <TextInput {...field} shape={value.includes('\n') ? 'code' : undefined} />
              )}
              <IconButton icon={X} label={`Remove ${key}`} onClick={() => set(key, undefined)} />
            </div>
            <FieldProblems loc={[...loc, key]} />
          </Fragment>
        );
      })}
      {!offered && (
        <TextInput label={`Add to ${name}`} placeholder="name=value" value="" onCommit={addTyped} />
      )}
      <FieldProblems loc={loc} />
    </FormGroup>
  );
}
