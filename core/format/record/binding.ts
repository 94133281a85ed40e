/** A run's binding, and how its seal digests are read from whatever a person has at hand. */

import { StudioError } from '../../base/errors.ts';
import { baseName } from '../source.ts';
import type { ExpectedSeals } from './format.ts';
import { WRITER_NAME } from './format.ts';
import { LIMITS } from './limits.ts';

/** What a run prints when it is sealed. Kept outside the record, it shows that a copy is the original. */
export interface Binding {
  location: string;
  seals: ExpectedSeals;
  chain_heads: Record<string, Record<string, string>>;
}

const PAIR_HINT = 'Give each writer as WRITER=DIGEST, such as host=5f86c4…, with all 64 digits.';
const BINDING_HINT =
  'Use the JSON that `range-studio down --json` printed for this run, or its eval log.';

/** Where a binding is kept in the store of an Inspect sample. */
export const STORE_KEY = 'inspect_ranges:evidence';

interface Held {
  location?: unknown;
  seals?: unknown;
  binding?: Held;
  bindings?: unknown;
  [STORE_KEY]?: Held;
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** By name and not by digest, or two records that were swapped would each find an anchor. */
function bindingFor(record: string, bindings: (Held | null)[]): Held | null | undefined {
  if (bindings.length <= 1) return bindings[0];
  const name = baseName(record);
  const named = bindings.find((held) => baseName(textOf(held?.location)) === name);
  if (named) return named;
  throw new StudioError(
    'invalid-anchor',
    `None of the log's ${bindings.length} samples has a record named ${JSON.stringify(name)}.`,
    'Give the record the name it was written with, or verify the log itself to check them all.',
  );
}

function sealsFrom(pairs: [string, unknown][], hint: string): ExpectedSeals {
  const seals = new Map<string, string>();
  for (const [writer, given] of pairs) {
    const digest = /^(?:sha256:)?([0-9a-f]{64})$/.exec(textOf(given).toLowerCase())?.[1];
    const name = JSON.stringify(writer.slice(0, 80));
    if (!WRITER_NAME.test(writer)) {
      throw new StudioError('invalid-anchor', `${name} is not a writer's name.`, hint);
    }
    // A mistyped digest must not be reported as a record that was altered.
    if (!digest) {
      throw new StudioError('invalid-anchor', `The digest for ${name} is not 64 hex digits.`, hint);
    }
    if ((seals.get(writer) ?? digest) !== digest) {
      throw new StudioError('invalid-anchor', `${name} was given two different digests.`, hint);
    }
    seals.set(writer, digest);
  }
  return Object.fromEntries(seals);
}

/** From `WRITER=DIGEST` pairs. */
export function sealsFromPairs(pairs: string[]): ExpectedSeals {
  const split = pairs.map((pair): [string, string] => {
    const at = pair.indexOf('=');
    if (at > 0) return [pair.slice(0, at), pair.slice(at + 1)];
    const message = `${JSON.stringify(pair.slice(0, 80))} does not say which writer it is for.`;
    throw new StudioError('invalid-anchor', message, PAIR_HINT);
  });
  return sealsFrom(split, PAIR_HINT);
}

/** From a binding: alone, in the output of `down` or a sample's store, or among an eval log's. */
export function sealsFromBinding(json: string, record = ''): ExpectedSeals {
  const refuse = (why: string): StudioError =>
    new StudioError('invalid-anchor', `The binding ${why}.`, BINDING_HINT);
  if (json.length > LIMITS.bindingBytes) throw refuse(`is over ${LIMITS.bindingBytes} bytes`);
  let outer: Held | null | undefined;
  try {
    outer = JSON.parse(json.trim());
  } catch {
    throw refuse('is not valid JSON');
  }
  if (Array.isArray(outer?.bindings)) outer = bindingFor(record, outer.bindings);
  const seals = (outer?.binding ?? outer?.[STORE_KEY] ?? outer)?.seals;
  const pairs = typeof seals === 'object' && seals ? Object.entries(seals) : [];
  if (pairs.length === 0) throw refuse('has no "seals", so it cannot anchor anything');
  return sealsFrom(pairs, BINDING_HINT);
}

/** From pasted text: a binding, or pairs written `host=…` or `host: …`, flags and all. */
export function sealsFromText(text: string, record?: string): ExpectedSeals {
  if (text.trim().startsWith('{')) return sealsFromBinding(text, record);
  const pairs = text
    .replace(/--expect-seal=?|["'\\]/g, ' ')
    .replace(/sha256:/gi, '')
    .replace(/\s+/g, ' ')
    .replace(/ ?[=:] ?/g, '=')
    .split(/[ ,;]+/)
    .filter(Boolean);
  if (pairs.length === 0)
    throw new StudioError('invalid-anchor', 'No digest was given.', PAIR_HINT);
  return sealsFromPairs(pairs);
}
