import type { ErrorCode } from '../../base/error-codes.ts';
import { StudioError } from '../../base/errors.ts';
import { formatPath, type Loc, toDiagnostics } from '../definition/diagnostics.ts';
import { asMapping, readYaml, type YamlSource } from '../definition/yaml-source.ts';
import { asList, asText, shown } from './values.ts';

export interface ImportWarning {
  /** `isolation`: would have opened the range. `dropped`: left out. `changed`: kept in another form. */
  kind: 'isolation' | 'dropped' | 'changed';
  /** The imported file, or another that it brings in. */
  file: string;
  /** Where it is in that file. */
  path: string;
  line: number;
  message: string;
}

export interface SourceFile {
  name: string;
  source: YamlSource;
}

/** A place in a file. A bare `Loc` is one in the lab as a whole, wherever that part was written. */
export interface Place {
  file: SourceFile;
  loc: Loc;
}

function lineOf({ file: { source }, loc }: Place): number {
  return source.positionAt(source.spanOf(loc, true).offset).line;
}

export function refusal(place: Place, code: ErrorCode, message: string, hint: string): StudioError {
  const details = { file: place.file.name, line: lineOf(place) };
  return new StudioError(code, `${details.file}:${details.line}: ${message}`, hint, { details });
}

export function readSourceFile({ text, name }: { text: string; name: string }): SourceFile {
  const source = readYaml(text, { keepText: true });
  const [fault] = toDiagnostics(source.findings, source);
  if (!fault) return { name, source };
  const { code, line, col, message } = fault;
  const hint = /^[ \t]*\{\{/m.test(text)
    ? 'This looks like a template: import what it renders to.'
    : fault.hint;
  throw new StudioError(code as ErrorCode, `${name}:${line}:${col}: ${message}`, hint, {
    details: { file: name, line },
  });
}

/** What leaving out each key means. A risk is how it would have broken isolation. */
export interface Omissions {
  risks?: Record<string, string>;
  effects?: Record<string, string>;
}

/** The account of everything that an import did not carry over as it was. */
export class Warnings {
  /** Replaced by a reader whose lab is spread over several files. */
  locate: (loc: Loc) => Place;
  readonly #found = new Map<string, ImportWarning>();

  constructor(file: SourceFile) {
    this.locate = (loc) => ({ file, loc });
  }

  add(kind: ImportWarning['kind'], at: Loc | Place, message: string): void {
    const place = Array.isArray(at) ? this.locate(at) : at;
    const [file, path, line] = [place.file.name, formatPath(place.loc), lineOf(place)];
    this.#found.set(`${file} ${path} ${message}`, { kind, file, path, line, message });
  }

  /** Reports every key but the `used` ones. */
  dropRest(
    value: unknown,
    loc: Loc,
    used: string[],
    { risks = {}, effects = {} }: Omissions = {},
  ): void {
    for (const [key, item] of Object.entries(asMapping(value))) {
      if (used.includes(key) || key.startsWith('x-')) continue;
      const isOff = /^(false|no|off)$/i.test(asText(item) ?? '') || asList(item).length === 0;
      const at = [...loc, key];
      if (Object.hasOwn(risks, key)) {
        if (!isOff)
          this.add('isolation', at, `Dropped ${key} (${shown(item)}): it would ${risks[key]}.`);
      } else if (/ipv6/i.test(key)) {
        if (!isOff)
          this.add('dropped', at, `Dropped ${key} (${shown(item)}): ranges have no IPv6.`);
      } else {
        // Values stay out of this message, since labels and options hold secrets.
        const effect = Object.hasOwn(effects, key) ? effects[key] : 'a range has nothing like it';
        this.add('dropped', at, `Dropped ${key}: ${effect}.`);
      }
    }
  }

  /** What would have broken isolation comes first; then by file and line. */
  list(): ImportWarning[] {
    const rank = ({ kind }: ImportWarning): number => Number(kind !== 'isolation');
    return [...this.#found.values()].sort(
      (one, other) =>
        rank(one) - rank(other) || one.file.localeCompare(other.file) || one.line - other.line,
    );
  }
}

/** Keys that mean the same in both formats. */
export const SHARED_RISKS = {
  ports: "publish ports on the host's own network. Other guests still reach them",
  devices: "hand the host's devices to a guest",
  privileged: 'give a guest control of the host. It can still manage its own network',
};
