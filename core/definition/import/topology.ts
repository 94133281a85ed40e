import { formatPath, type Loc } from '../diagnostics.ts';
import { isMapping, type Mapping, type YamlSource } from '../yaml-source.ts';

export interface ImportWarning {
  /** `isolation`: would have opened the range. `dropped`: left out. `changed`: kept in another form. */
  kind: 'isolation' | 'dropped' | 'changed';
  /** Where it is in the imported file. */
  path: string;
  line: number;
  message: string;
}

/** A lab as both formats describe it, still under the names that its author gave. */
export interface Topology {
  name: string;
  segments: Segment[];
  machines: Machine[];
}

export interface Segment {
  name: string;
  loc: Loc;
  cidr?: string;
  /** The address that a machine here routes through. */
  gateway?: string;
  /** Whether its machines find each other by name. */
  resolvesNames?: boolean;
}

export interface Attachment {
  segment: Segment;
  ip?: string;
  mac?: string;
  aliases?: string[];
}

export interface Machine {
  name: string;
  loc: Loc;
  image: string | undefined;
  hostname?: string;
  forwards: boolean;
  /** Whether it published ports, which makes it a likely way in. */
  exposed: boolean;
  cpus?: number;
  memoryMb?: number;
  attachments: Attachment[];
}

export const asMapping = (value: unknown): Mapping => (isMapping(value) ? value : {});

export const asList = (value: unknown): unknown[] =>
  value === undefined || value === null ? [] : [value].flat();

export const asText = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

export const isOn = (value: unknown): boolean => /^(true|yes|on|1)$/i.test(asText(value) ?? '');

export function asPositive(value: unknown): number | undefined {
  const number = Number(asText(value));
  return number > 0 && number < 1e6 ? number : undefined;
}

/** `512m`, `1.5GiB` or a count of bytes, in MiB. */
export function asMegabytes(value: unknown): number | undefined {
  const [, amount, unit = ''] =
    /^(\d{1,15}(?:\.\d+)?) ?([kmgt]?)i?b?$/i.exec(asText(value) ?? '') ?? [];
  const power = unit === '' ? 0 : 'kmgt'.indexOf(unit.toLowerCase()) + 1;
  const megabytes = Number(amount) * 1024 ** (power - 2);
  return megabytes > 0 && megabytes < 1e9 ? Math.ceil(megabytes) : undefined;
}

/** A value for a warning, on one line and cut when long. */
export function shown(value: unknown): string {
  const text = asList(value)
    .map((item) => (typeof item === 'string' ? item : JSON.stringify(item)))
    .join(', ')
    .replace(/\s+/g, ' ');
  return text.length > 160 ? `${text.slice(0, 157)}...` : text;
}

/** Any value as text. `String` would call a mapping's own key `toString`. */
export const textOf = (value: unknown): string => asText(value) ?? shown(value);

const STARTUP_KEYS = [
  'cmd',
  'command',
  'entrypoint',
  'env',
  'env_file',
  'env-files',
  'environment',
];

/** The account of everything that an import did not carry over as it was. */
export class Warnings {
  private readonly found = new Map<string, ImportWarning>();
  private readonly source: YamlSource;

  constructor(source: YamlSource) {
    this.source = source;
  }

  add(kind: ImportWarning['kind'], loc: Loc, message: string): void {
    const { line } = this.source.positionAt(this.source.spanOf(loc, true).offset);
    const path = formatPath(loc);
    this.found.set(`${path} ${message}`, { kind, path, line, message });
  }

  /** Reports every key but the `used` ones. `risks` says how some of them would break isolation. */
  dropRest(value: unknown, loc: Loc, used: string[], risks: Record<string, string> = {}): void {
    for (const [key, item] of Object.entries(asMapping(value))) {
      if (used.includes(key)) continue;
      const isOff = /^(false|no|off)$/i.test(asText(item) ?? '') || asList(item).length === 0;
      const risk = Object.hasOwn(risks, key) && !isOff ? risks[key] : undefined;
      if (risk) {
        this.add('isolation', [...loc, key], `Dropped ${key} (${shown(item)}): it would ${risk}.`);
      } else if (/ipv6/i.test(key)) {
        this.add('dropped', [...loc, key], `Dropped ${key} (${shown(item)}): ranges have no IPv6.`);
      } else {
        // Values stay out of this message, since environments and labels hold secrets.
        const effect = STARTUP_KEYS.includes(key)
          ? "the guest starts with its image's own, so build what it needs into the image"
          : 'range.yaml has nothing like it';
        this.add('dropped', [...loc, key], `Dropped ${key}: ${effect}.`);
      }
    }
  }

  /** What would have broken isolation comes first; then by line. */
  list(): ImportWarning[] {
    const rank = ({ kind }: ImportWarning): number => Number(kind !== 'isolation');
    return [...this.found.values()].sort(
      (one, other) => rank(one) - rank(other) || one.line - other.line,
    );
  }
}

/** Keys that mean the same in both formats, and how each would have broken isolation. */
export const SHARED_RISKS = {
  ports: "publish ports on the host's own network",
  dns: 'send lookups to DNS servers outside the range',
  devices: "hand the host's devices to a guest",
  privileged: 'give a privileged guest control of the host',
};
