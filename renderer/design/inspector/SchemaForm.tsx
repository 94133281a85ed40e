import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { isMapping, valueAt } from '../../../core/model/definition/yaml-source.ts';
import { assignment, listAt } from '../../../core/model/edit/change.ts';
import { connect } from '../../../core/model/edit/link-operations.ts';
import { nodeHolding, type Outline } from '../../../core/model/edit/outline.ts';
import { IconButton, Select } from '../../ui/index.ts';
import { changeFile, perform } from '../state/editing.ts';
import { roleOf } from '../state/form-file.ts';
import { useDesign } from '../state/store.ts';
import { AclTable } from './AclTable.tsx';
import { CommandField, type KeyFieldProps } from './CommandField.tsx';
import {
  ChipsInput,
  ChoiceInput,
  FieldProblems,
  FormGroup,
  FormRow,
  TextInput,
  useWrittenFile,
} from './controls.tsx';
import { FoldedItem, ItemActions } from './ListItems.tsx';
import { PairsField } from './PairsField.tsx';
import { RecipeSteps } from './RecipeSteps.tsx';
import { ScalarField } from './ScalarField.tsx';
import { choicesOf, isCommand, mappingOf, type Schema, schemaAt, startingValue } from './schema.ts';
import { namesFor } from './suggestions.ts';

/** Optional keys that are wanted so often that their fields are there from the start. */
const USUAL_KEYS = new Set([
  'ip',
  'port',
  'image',
  'acl',
  'provisioning',
  'services',
  'dhcp',
  'sensitive',
  'password',
  'weight',
  'segment',
  'beacon_segment',
]);
const USUAL_CONTAINER_KEYS = new Set(['command', 'environment', 'mounts', 'test', 'source']);
/** Keys that go before or after where their schema has them. */
const RANKS: Record<string, number> = { name: -1, acl: -1, weight: 1, primitive: 1 };
const OWN_LIST = 'custom';

function useOutline(): Outline {
  return useDesign((state) => state.analysis.outline);
}

function summaryOf(item: unknown): { name: string; detail: string } {
  const values = Object.entries(item ?? {})
    .map(([key, value]) => (key === 'command' && Array.isArray(value) ? value.join(' ') : value))
    .filter((value) => typeof value !== 'object' && typeof value !== 'boolean');
  const [name = 'empty', ...rest] = values.map(String);
  return { name, detail: rest.slice(0, 2).join(' ') };
}

function addItem(outline: Outline, loc: Loc): void {
  const guest = nodeHolding(outline, loc);
  if (loc.at(-1) === 'interfaces' && guest && guest.role !== 'network') {
    const free = outline.networks.find(
      ({ name }) => !guest.interfaces.some(({ network }) => network === name),
    );
    if (free) return void perform(connect(guest.name, free.name));
  }
  changeFile({ op: 'insert', loc, values: [startingValue(schemaAt([...loc, 0]), 0)] });
}

function ListField({ loc }: { loc: Loc }): ReactNode {
  const outline = useOutline();
  const name = String(loc.at(-1));
  const items = listAt(useWrittenFile(loc), loc);
  const [firstCount] = useState(items.length);
  const add = (
    <IconButton icon={Plus} label={`Add to ${name}`} onClick={() => addItem(outline, loc)} />
  );
  return (
    <FormGroup name={name} description={schemaAt(loc).description} actions={add}>
      {items.map((item, index) => (
        <FoldedItem
          // biome-ignore lint/suspicious/noArrayIndexKey: an item is known by its place.
          key={index}
          loc={[...loc, index]}
          {...summaryOf(item)}
          count={items.length}
          startsOpen={index >= firstCount || (name === 'interfaces' && items.length === 1)}
        >
          <SchemaForm loc={[...loc, index]} />
        </FoldedItem>
      ))}
      <FieldProblems loc={loc} />
    </FormGroup>
  );
}

/** A mapping whose keys are the author's own, as `variables` is. */
function NamedItemsField({ loc }: { loc: Loc }): ReactNode {
  const entries = Object.entries(valueAt(useWrittenFile(loc), loc) ?? {});
  const [firstCount] = useState(entries.length);
  const add = (name: string): void => {
    const entry = [...loc, name];
    if (!entries.some(([key]) => key === name))
      changeFile(assignment(entry, startingValue(schemaAt(entry), name)));
  };
  return (
    <FormGroup name={String(loc.at(-1))} description={schemaAt(loc).description}>
      {entries.map(([name, item], index) => (
        <FoldedItem
          key={name}
          loc={[...loc, name]}
          name={name}
          detail={String(valueAt(item, ['default']) ?? '')}
          startsOpen={index >= firstCount}
        >
          <SchemaForm loc={[...loc, name]} />
        </FoldedItem>
      ))}
      <TextInput label={`Add to ${loc.at(-1)}`} placeholder="new name…" value="" onCommit={add} />
    </FormGroup>
  );
}

/** A key that takes either a word or a mapping, as `egress: none` and `egress: {allow: …}`. */
function WordOrMappingField({ loc }: { loc: Loc }): ReactNode {
  const schema = schemaAt(loc);
  const name = String(loc.at(-1));
  const value = valueAt(useOutline().written, loc) ?? schema.default;
  const choose = (word: string): void =>
    void changeFile(assignment(loc, word === OWN_LIST ? startingValue(schema, name) : word));
  return (
    <>
      <FormRow name={name} description={schema.description}>
        <ChoiceInput
          label={name}
          value={isMapping(value) ? OWN_LIST : String(value)}
          choices={[...(choicesOf(schema) ?? []), OWN_LIST]}
          onCommit={choose}
        />
      </FormRow>
      {isMapping(value) ? <SchemaForm loc={loc} /> : <FieldProblems loc={loc} />}
    </>
  );
}

function isGroup({ type, items }: Schema = {}): boolean {
  return type === 'object' || items?.type === 'object';
}

function KeyField({ loc, isRequired, autoFocus }: KeyFieldProps): ReactNode {
  const outline = useOutline();
  const file = useWrittenFile(loc);
  const schema = schemaAt(loc, file);
  const name = String(loc.at(-1));
  const router = name === 'acl' ? nodeHolding(outline, loc) : undefined;
  if (router?.role === 'router') return <AclTable router={router} />;
  if (name === 'provisioning') return <RecipeSteps loc={loc} />;
  if (schema.items?.type === 'object') return <ListField loc={loc} />;
  if (isCommand(schema, name))
    return <CommandField loc={loc} isRequired={isRequired} autoFocus={autoFocus} />;
  if (schema.items) {
    return (
      <FormRow name={name} description={schema.description}>
        <ChipsInput
          label={name}
          values={listAt(file, loc)}
          suggestions={(schema.items.enum ?? namesFor(outline, loc))?.map((value) => ({ value }))}
          onCommit={(values) =>
            changeFile(assignment(loc, values.length > 0 || isRequired ? values : undefined))
          }
        />
        <FieldProblems loc={loc} deep />
      </FormRow>
    );
  }
  if (schema.type !== 'object')
    return mappingOf(schema) ? (
      <WordOrMappingField loc={loc} />
    ) : (
      <ScalarField loc={loc} isRequired={isRequired} autoFocus={autoFocus} />
    );
  if (!schema.properties)
    return isGroup(schema.additionalProperties || {}) ? (
      <NamedItemsField loc={loc} />
    ) : (
      <PairsField loc={loc} />
    );
  return (
    <FormGroup
      name={name}
      description={schema.description}
      actions={!isRequired && <ItemActions loc={loc} name={name} />}
    >
      <SchemaForm loc={loc} />
    </FormGroup>
  );
}

interface SchemaFormProps {
  loc: Loc;
  omit?: readonly string[];
  /** Further rows, which go after the plain keys and before the groups. */
  children?: ReactNode;
}

/** A field for each key of the mapping at `loc`. Unused optional keys wait behind "Add a key". */
export function SchemaForm({ loc, omit = [], children }: SchemaFormProps): ReactNode {
  const outline = useOutline();
  const [revealed, setRevealed] = useState<string[]>([]);
  const file = useWrittenFile(loc);
  const { properties = {}, required = [] } = mappingOf(schemaAt(loc, file)) ?? {};
  const keys = Object.keys(properties).filter((key) => !omit.includes(key));
  const isShown = (key: string): boolean =>
    required.includes(key) ||
    (roleOf(loc) === 'studio' ? USUAL_CONTAINER_KEYS : USUAL_KEYS).has(key) ||
    revealed.includes(key) ||
    valueAt(file, [...loc, key]) !== undefined;
  const shown = keys.filter(isShown).sort((a, b) => (RANKS[a] ?? 0) - (RANKS[b] ?? 0));
  const field = (key: string): ReactNode => (
    <KeyField
      key={key}
      loc={[...loc, key]}
      isRequired={required.includes(key)}
      autoFocus={key === revealed.at(-1)}
    />
  );
  const hidden = keys.filter((key) => !isShown(key));

  function reveal(key: string): void {
    const schema = properties[key] ?? {};
    if (schema.properties || schema.type === 'boolean')
      return void changeFile(assignment([...loc, key], startingValue(schema, key)));
    setRevealed([...revealed, key]);
    if (schema.items?.type === 'object') setTimeout(() => addItem(outline, [...loc, key]));
  }

  return (
    <div className="form">
      <FieldProblems loc={loc} />
      {shown.filter((key) => !isGroup(properties[key])).map(field)}
      {children}
      {shown.filter((key) => isGroup(properties[key])).map(field)}
      {hidden.length > 0 && (
        <Select className="form-add" aria-label="Add a key" value="" onValue={reveal}>
          <option value="">
            + {hidden.slice(0, 3).join(', ').replaceAll('_', ' ')}
            {hidden.length > 3 && '…'}
          </option>
          {hidden.map((key) => (
            <option key={key} value={key} title={properties[key]?.description}>
              {key}
            </option>
          ))}
        </Select>
      )}
    </div>
  );
}
