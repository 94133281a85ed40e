import { Search } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import './fields.css';

interface TextFieldProps extends ComponentProps<'input'> {
  mono?: boolean;
  onValue?(value: string): void;
}

export function TextField({ mono, className = '', onValue, ...rest }: TextFieldProps): ReactNode {
  return (
    <input
      type="text"
      spellCheck={false}
      autoComplete="off"
      className={`input ${mono ? 'mono' : ''} ${className}`}
      onChange={({ target }) => onValue?.(target.value)}
      {...rest}
    />
  );
}

interface SelectProps extends ComponentProps<'select'> {
  /** Options that read as their values. They follow any children. */
  choices?: readonly string[];
  onValue(value: string): void;
}

export function Select(props: SelectProps): ReactNode {
  const { className = '', choices, onValue, children, ...rest } = props;
  return (
    <select
      className={`input ${className}`}
      onChange={({ target }) => onValue(target.value)}
      {...rest}
    >
      {children}
      {choices?.map((choice) => (
        <option key={choice}>{choice}</option>
      ))}
    </select>
  );
}

/** `label` is both its accessible name and, by default, its placeholder. */
export function SearchField({ label, ...rest }: TextFieldProps & { label: string }): ReactNode {
  return (
    <span className="search-field">
      <Search size={13} aria-hidden />
      <TextField type="search" aria-label={label} placeholder={label} {...rest} />
    </span>
  );
}

interface FieldProps {
  label: string;
  hint?: ReactNode;
  error?: ReactNode;
  children: ReactNode;
}

/** A labelled control. */
export function Field({ label, hint, error, children }: FieldProps): ReactNode {
  return (
    <div className="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child. */}
      <label>
        <span>{label}</span>
        {children}
      </label>
      {error ? <small role="alert">{error}</small> : hint && <small>{hint}</small>}
    </div>
  );
}

/** A form whose submission never leaves the page. */
export function Form({ onSubmit, ...rest }: ComponentProps<'form'>): ReactNode {
  const submit: typeof onSubmit = (event) => {
    event.preventDefault();
    onSubmit?.(event);
  };
  return <form {...rest} onSubmit={submit} />;
}
