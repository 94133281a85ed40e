import { Plus, X } from 'lucide-react';
import {
  type KeyboardEvent,
  type ReactNode,
  useCallback,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import type { Loc } from '../../../core/model/definition/diagnostics.ts';
import { MenuButton, Select, TextField } from '../../ui/index.ts';
import { roleOf, writtenFile } from '../state/form-file.ts';
import { holdField } from '../state/open-field.ts';
import { useDesign } from '../state/store.ts';
import { problemsAt } from './field-problems.ts';
import type { Suggestion } from './suggestions.ts';

export function useWrittenFile(loc: Loc): unknown {
  return useDesign((state) => writtenFile(state.analysis, loc));
}

interface TextInputProps {
  label: string;
  value: string;
  placeholder?: string;
  suggestions?: readonly Suggestion[];
  /** Either takes several lines, and grows with its text. */
  shape?: 'prose' | 'code';
  autoFocus?: boolean;
  /** Returning false refuses the text, which then stays in the field. */
  onCommit(text: string): unknown;
}

const PROSE_PAUSE_MS = 800;

function rowsFor(text: string, width: number): number {
  const rows = text.split('\n').reduce((sum, line) => sum + 1 + Math.floor(line.length / width), 0);
  return Math.min(9, rows);
}

/** Commits on Enter and on leaving, so that a half-typed value never reaches the file. */
export function TextInput({
  label,
  value,
  suggestions,
  shape,
  onCommit,
  ...rest
}: TextInputProps): ReactNode {
  const [draft, setDraft] = useState<string>();
  const listId = useId();
  const pending = useRef<() => unknown>(undefined);
  const isOpen = draft !== undefined && draft !== value;
  pending.current = isOpen ? () => onCommit(draft) : undefined;
  const commit = useCallback((): boolean => {
    const run = pending.current;
    pending.current = undefined;
    const isRefused = run?.() === false;
    if (isRefused) pending.current = run;
    else setDraft(undefined);
    return !isRefused;
  }, []);
  useLayoutEffect(() => (isOpen ? holdField(commit) : undefined), [isOpen, commit]);
  // Prose takes long to write, so it is kept as it goes. A value drops a last line break.
  useEffect(() => {
    if (shape !== 'prose' || !/\S$/.test(draft ?? '')) return;
    const timer = setTimeout(commit, PROSE_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [shape, draft, commit]);
  // Pressing on the canvas changes the selection without taking the focus first.
  useEffect(() => {
    if (draft === undefined) return;
    const commitOutside = ({ target }: Event): void =>
      void (target !== document.activeElement && commit());
    document.addEventListener('pointerdown', commitOutside, true);
    return () => document.removeEventListener('pointerdown', commitOutside, true);
  });
  const shared = {
    ...rest,
    'aria-label': label,
    value: draft ?? value,
    onChange: ({ target }: { target: { value: string } }) =>
      setDraft(target.value === value ? undefined : target.value),
    onBlur: commit,
    onKeyDown: (event: KeyboardEvent): void => {
      // Until it is committed, undo is the field's own.
      if (draft !== undefined) event.stopPropagation();
      if (event.key === 'Escape') setDraft(undefined);
      if (event.key !== 'Enter' || event.shiftKey) return;
      event.preventDefault();
      commit();
    },
  };
  if (shape === 'code')
    return (
      <textarea
        className="input mono"
        spellCheck={false}
        rows={rowsFor(shared.value, 34)}
        {...shared}
      />
    );
  if (shape) return <textarea className="input" rows={1 + rowsFor(shared.value, 44)} {...shared} />;
  return (
    <>
      <TextField mono list={suggestions && listId} {...shared} />
      {suggestions && (
        <datalist id={listId}>
          {suggestions.map((suggestion) => (
            <option key={suggestion.value} {...suggestion} />
          ))}
        </datalist>
      )}
    </>
  );
}

interface ChoiceInputProps {
  label: string;
  value: string;
  choices: readonly string[];
  /** Offers to leave the key out, under this name. */
  unset?: string;
  onCommit(choice: string): void;
}

export function ChoiceInput({
  label,
  value,
  choices,
  unset,
  onCommit,
}: ChoiceInputProps): ReactNode {
  const isForeign = !choices.includes(value) && (value !== '' || unset === undefined);
  const offered = [...new Set(isForeign ? [value, ...choices] : choices)];
  return (
    <Select className="mono" aria-label={label} value={value} choices={offered} onValue={onCommit}>
      {unset !== undefined && <option value="">{unset}</option>}
    </Select>
  );
}

interface ChipsInputProps {
  label: string;
  values: readonly unknown[];
  suggestions?: readonly Suggestion[];
  onCommit(values: unknown[]): void;
}

export function ChipsInput({
  label,
  values,
  suggestions = [],
  onCommit,
}: ChipsInputProps): ReactNode {
  const offered = suggestions.filter(({ value }) => !values.includes(value)).slice(0, 16);
  const add = (text: string): void =>
    onCommit([
      ...values,
      ...text
        .split(',')
        .map((part) => part.trim())
        .filter(Boolean),
    ]);
  return (
    <div className="chips">
      {values.map((value, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a list may hold one value twice.
        <span key={index} className="chip">
          <span className="truncate">{String(value)}</span>
          <button
            type="button"
            aria-label={`Remove ${value}`}
            onClick={() => onCommit(values.filter((_, at) => at !== index))}
          >
            <X size={11} aria-hidden />
          </button>
        </span>
      ))}
      <span className="chips-add">
        <TextInput label={`Add to ${label}`} placeholder="add…" value="" onCommit={add} />
        {offered.length > 0 && (
          <MenuButton
            icon={Plus}
            label={`Choose for ${label}`}
            items={offered.map(({ value, label: name }) => ({
              label: [value, name].filter(Boolean).join(' · '),
              run: () => add(value),
            }))}
          />
        )}
      </span>
    </div>
  );
}

/** The validator's complaints about one place, or with `deep` about anything inside it too. */
export function FieldProblems({ loc, deep }: { loc: Loc; deep?: boolean }): ReactNode {
  const problems = useDesign((state) => state.analysis.problems);
  return problemsAt(problems, roleOf(loc), loc, deep).map(({ severity, message, hint }) => (
    <small key={`${message} ${hint}`} className="form-problem" data-severity={severity}>
      {message} {hint}
    </small>
  ));
}

interface FormRowProps {
  name: string;
  description?: string;
  /** Puts the control under its name, at full width. */
  isWide?: boolean;
  children: ReactNode;
}

export function FormRow({ name, description, isWide, children }: FormRowProps): ReactNode {
  return (
    <div className="form-row" data-wide={isWide || undefined}>
      <span className="form-key" title={description}>
        {name.replaceAll('_', ' ')}
      </span>
      <div className="form-value">{children}</div>
    </div>
  );
}

interface FormGroupProps {
  name: string;
  description?: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function FormGroup({ name, description, actions, children }: FormGroupProps): ReactNode {
  return (
    <fieldset className="form-group" aria-label={name}>
      <div className="form-group-head">
        <span className="truncate" title={description}>
          {name.replaceAll('_', ' ')}
        </span>
        {actions}
      </div>
      {children}
    </fieldset>
  );
}
