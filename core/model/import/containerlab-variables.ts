import { isMapping, type Mapping } from '../definition/yaml-source.ts';
import { mapValues } from './values.ts';

const VARIABLE = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:(:?)[-=]([^{}$]*))?\})/g;

/** Unlike under Compose, a variable with no value and no default stays, for the node's own shell. */
export function withVariables(document: Mapping, env: Record<string, string>): Mapping {
  const given = new Map(Object.entries(env));
  const fill = (text: string): string =>
    text.replace(VARIABLE, (written, bare, braced, colon, fallback) => {
      if (written === '$$') return '$';
      const value = given.get(bare ?? braced);
      return (colon ? value || undefined : value) ?? fallback ?? written;
    });
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(visit);
    if (isMapping(value)) return mapValues(value, visit);
    return typeof value === 'string' ? fill(value) : value;
  };
  return mapValues(document, visit);
}
