import { Search } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

export function TextField({
  mono,
  className = '',
  ...rest
}: ComponentProps<'input'> & { mono?: boolean }): ReactNode {
  return (
    <input
      type="text"
      spellCheck={false}
      autoComplete="off"
      className={`input ${mono ? 'mono' : ''} ${className}`}
      {...rest}
    />
  );
}

export function Select({ className = '', ...rest }: ComponentProps<'select'>): ReactNode {
  return <select className={`input ${className}`} {...rest} />;
}

/** `label` is both its accessible name and, by default, its placeholder. */
export function SearchField({
  label,
  ...rest
}: ComponentProps<typeof TextField> & { label: string }): ReactNode {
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
