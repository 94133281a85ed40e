import { closestName } from './closest-name.ts';

/** Keys and list indexes from the top of a file down to one value. */
export type Loc = (string | number)[];

export interface Diagnostic {
  code: string;
  /** A warning leaves the file valid. */
  severity: 'error' | 'warning';
  /** `loc` as text: `hosts[0].image`, or `(root)`. */
  path: string;
  loc: Loc;
  /** 1-based, like `col`. */
  line: number;
  col: number;
  message: string;
  hint: string;
  /** The text to underline, in UTF-16 code units. */
  offset: number;
  length: number;
  /** The closest known name, to replace the underlined text. */
  suggestion?: string;
}

export interface Span {
  offset: number;
  length: number;
}

/** A problem as a check reports it, before it is tied to a place in the text. */
export interface Finding {
  code: string;
  loc: Loc;
  message: string;
  hint: string;
  severity?: 'warning';
  /** Points at the key of `loc` rather than at its value. */
  atKey?: boolean;
  /** Points here, whatever `loc` says. */
  span?: Span;
  /** A name that matched nothing, and the names it might have meant. */
  misspelt?: { name: string; among: Iterable<string> | Map<string, unknown> };
}

export interface Locator {
  spanOf(loc: Loc, atKey?: boolean): Span;
  positionAt(offset: number): { line: number; col: number };
}

// Each search compares against every declared name, so a file full of mistakes must not run them all.
const MOST_SUGGESTIONS = 100;

export function formatPath(loc: Loc): string {
  const steps = loc.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return steps.join('').replace(/^\./, '') || '(root)';
}

/** A user's value for a message: in quotes, on one line, and cut when long. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 77)}...` : text);
}

export function hasErrors(issues: { severity?: string }[]): boolean {
  return issues.some((issue) => issue.severity !== 'warning');
}

function suggest({ name, among }: NonNullable<Finding['misspelt']>): string | undefined {
  return closestName(name, among instanceof Map ? among.keys() : among);
}

/** Places each finding in the text, and sorts them by position. */
export function toDiagnostics(findings: Finding[], locator: Locator): Diagnostic[] {
  let searches = 0;
  const diagnostics = findings.map(
    ({ code, loc, message, hint, misspelt, ...rest }): Diagnostic => {
      const span = rest.span ?? locator.spanOf(loc, rest.atKey);
      const suggestion = misspelt && searches++ < MOST_SUGGESTIONS ? suggest(misspelt) : undefined;
      return {
        code,
        severity: rest.severity ?? 'error',
        path: formatPath(loc),
        loc,
        ...locator.positionAt(span.offset),
        message,
        hint: suggestion === undefined ? hint : `Did you mean ${quote(suggestion)}?`,
        ...span,
        ...(suggestion !== undefined && { suggestion }),
      };
    },
  );
  return diagnostics.sort((one, other) => one.offset - other.offset);
}
