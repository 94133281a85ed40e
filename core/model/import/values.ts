/** Readers for values of a foreign file, in which every scalar is still the text that was typed. */
import { isMapping, type Mapping } from '../definition/yaml-source.ts';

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

export const asTexts = (value: unknown): string[] => asList(value).map(scalarText);

/** Unlike `textOf`, for a value that is carried over rather than shown. */
export const scalarText = (value: unknown): string =>
  typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value);

export function asInteger(value: unknown): number | undefined {
  return /^-?\d{1,15}$/.test(asText(value) ?? '') ? Number(value) : undefined;
}

const SECONDS_IN = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6, ns: 1e-9 };

/** `1m30s`, or a bare number of seconds. */
export function asSeconds(value: unknown): number | undefined {
  const text = (asText(value) ?? '').replace(/[µμ]/, 'u');
  if (!/^((\d{1,9}|\d{0,9}\.\d{1,9})([wdh]|ms?|s|us|ns|$)){1,6}$/.test(text)) return undefined;
  return [...text.matchAll(/([\d.]+)([a-z]*)/g)].reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * SECONDS_IN[(unit || 's') as 's'],
    0,
  );
}

/** A mapping, or a list of `NAME=value`. A bare name has the value null. */
export function asPairs(value: unknown, separator = /=/): Mapping {
  if (isMapping(value)) return value;
  const pairs = asTexts(value).map((item) => {
    const at = item.search(separator);
    return at < 0 ? [item, null] : [item.slice(0, at), item.slice(at + 1)];
  });
  return Object.fromEntries(pairs);
}

export function mapValues<From, To>(
  mapping: Record<string, From>,
  convert: (value: From, key: string) => To | undefined,
): Record<string, To> {
  const entries = Object.entries(mapping).map(([key, value]) => [key, convert(value, key)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
