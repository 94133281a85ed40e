import type { z } from 'zod';
import { formatCount } from '../../base/quantities.ts';
import { type Finding, formatPath, hasErrors, type Loc, quote } from './diagnostics.ts';
import type { Problem } from './fields.ts';
import { childSchema, schemaFor } from './schema-walk.ts';
import { plainValue } from './yaml-scalars.ts';
import { isMapping, type Mapping, valueAt, type YamlSource } from './yaml-source.ts';

const DEFERRED_KEY =
  /^(goals|attack_path|management|lifecycle|replication|expansion|hosts\[\d+\]\.(count|ip_start)|networks\[\d+\]\.(acl|ingress|user_accessible))$/;

const DEFERRED_HINTS: Record<string, string> = {
  goals: 'Goals belong in challenges.yaml, beside this file.',
  acl: 'Put the rules under "acl" of a router.',
  count: 'List each host; an anchor and "<<" save repeating the rest.',
};

const KINDS: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
};

/** The passes that every file starts with. Undefined when they fail; `findings` then says why. */
export function topMapping(source: YamlSource, findings: Finding[]): Mapping | undefined {
  for (const finding of source.findings) findings.push(finding);
  if (hasErrors(findings)) return undefined;
  if (isMapping(source.value)) return source.value;
  const message =
    source.value === null ? 'The file is empty.' : 'The top level of the file is not a mapping.';
  const hint = 'Write keys at the left margin, each followed by a colon.';
  findings.push({ code: 'not-a-mapping', loc: [], message, hint });
  return undefined;
}

function unknownKey(loc: Loc, known: string[], isRange: boolean): Finding {
  const name = String(loc.at(-1));
  if (isRange && DEFERRED_KEY.test(formatPath(loc))) {
    const message = `${quote(name)} is reserved, and not part of the language yet.`;
    const hint = DEFERRED_HINTS[name] ?? 'Remove it.';
    return { code: 'deferred-section', loc, atKey: true, message, hint };
  }
  const message = `Unknown key ${quote(name)}.`;
  const finding = { code: 'unknown-key', loc, atKey: true, message };
  if (name.includes(':')) return { ...finding, hint: 'Put a space after the colon.' };
  const hint = known.length > 0 ? `The keys here are ${known.join(', ')}.` : 'Remove it.';
  return { ...finding, hint, misspelt: { name, among: known } };
}

/**
 * Readies data for the schema. Unknown keys are reported and dropped, so that they hide no other
 * problem; an optional key left blank is absent; and a quoted number or boolean is taken as one.
 */
function prepare(root: z.ZodObject, document: Mapping, findings: Finding[]): unknown {
  const loc: Loc = [];

  function visitAt(step: string | number, schema: z.core.$ZodType, value: unknown): unknown {
    loc.push(step);
    const result = visit(schemaFor(schema, value), value);
    loc.pop();
    return result;
  }

  function visit(schema: z.core.$ZodType, value: unknown): unknown {
    const { def } = (schema as z.core.$ZodTypes)._zod;
    if (def.type === 'number' || def.type === 'boolean') {
      if (def.type === 'boolean' && /^[01]$/.test(JSON.stringify(value))) return value === 1;
      if (typeof value !== 'string') return value;
      const meant = plainValue(value.replace(/^0+(?=\d)/, '').toLowerCase());
      return typeof meant === def.type ? meant : value;
    }
    if (def.type === 'array' && Array.isArray(value)) {
      return value.map((item, index) => visitAt(index, def.element, item));
    }
    if ((def.type !== 'object' && def.type !== 'record') || !isMapping(value)) return value;
    const prepared: Mapping = {};
    for (const key of Object.keys(value)) {
      const child = key === '__proto__' ? undefined : childSchema(schema, key);
      if (!child) {
        const known = def.type === 'object' ? Object.keys(def.shape) : [];
        findings.push(unknownKey([...loc, key], known, 'networks' in root.shape));
      } else if (value[key] !== null || child._zod.def.type !== 'optional') {
        prepared[key] = visitAt(key, child, value[key]);
      }
    }
    return prepared;
  }

  return visit(root, document);
}

function describe(value: unknown): string {
  if (value === null) return 'nothing';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a mapping';
  return typeof value === 'string' ? quote(value) : String(value);
}

function wrongType(expected: string, value: unknown, typed: string | undefined): Problem {
  const code = 'invalid-type';
  if (expected === 'text' && typed && typeof value !== 'object') {
    const message = `Without quotes, ${typed} reads as the ${typeof value} ${value}, not as text.`;
    return { code, message, hint: `Put it in quotes: "${typed}".` };
  }
  const message = `Expected ${expected}, but found ${describe(value)}.`;
  if (value === null) return { code, message, hint: 'Give it a value, or remove it.' };
  const listHint = 'Start each item with "- ", or put the items in [brackets].';
  return { code, message, hint: expected === 'a list' ? listHint : `Write ${expected} here.` };
}

function notAChoice(choices: string[], value: unknown, typed: string | undefined): Problem {
  const code = choices.includes('0.1') ? 'invalid-schema-version' : 'invalid-value';
  if (typed && choices.includes(typed)) return { ...wrongType('text', value, typed), code };
  const message = `Expected one of ${choices.join(', ')}, but found ${describe(value)}.`;
  const misspelt = { name: typeof value === 'object' ? '' : String(value), among: choices };
  return { code, message, hint: `Use one of ${choices.join(', ')}.`, misspelt };
}

function outOfBounds(issue: z.core.$ZodIssueTooSmall | z.core.$ZodIssueTooBig): string {
  const isLow = issue.code === 'too_small';
  const bound = isLow ? issue.minimum : issue.maximum;
  if (issue.origin === 'array') return `at least ${formatCount(Number(bound), 'item')}`;
  if (issue.origin === 'string') return 'text that is not empty';
  if (!issue.inclusive) return `a number ${isLow ? 'above' : 'below'} ${bound}`;
  return `a number of ${isLow ? 'at least' : 'at most'} ${bound}`;
}

function tooFewInterfaces(loc: Loc, data: unknown): Problem {
  const guest = quote(String(valueAt(data, [...loc.slice(0, -1), 'name']) ?? 'attacker'));
  const message =
    loc[0] === 'routers'
      ? `The router ${guest} has nothing to join: it needs at least two networks.`
      : `${guest} is on no network.`;
  return { code: 'invalid-type', message, hint: 'Connect it, or remove it.' };
}

function translate(
  issue: z.core.$ZodIssue,
  above: Loc,
  data: unknown,
  source: YamlSource,
): Finding[] {
  const loc = [...above, ...(issue.path as Loc)];
  const value = valueAt(data, loc);
  const here = (problem: Problem): Finding[] => [{ ...problem, loc }];
  if (issue.code === 'custom') return here(issue.params as Problem);
  if (value === undefined) {
    const key = quote(String(loc.at(-1)));
    const message = `The required key ${key} is missing.`;
    return here({ code: 'missing-field', message, hint: `Add ${key}.` });
  }
  const typed = source.unquotedText(loc);
  switch (issue.code) {
    case 'invalid_type':
      return here(wrongType(KINDS[issue.expected] ?? issue.expected, value, typed));
    case 'invalid_value':
      return here(notAChoice(issue.values.map(String), value, typed));
    case 'too_small':
    case 'too_big': {
      if (issue.code === 'too_small' && loc.at(-1) === 'interfaces')
        return here(tooFewInterfaces(loc, data));
      const found = Array.isArray(value) ? value.length : describe(value);
      const message = `Expected ${outOfBounds(issue)}, but found ${found}.`;
      return here({ code: 'invalid-type', message, hint: `Give it ${outOfBounds(issue)}.` });
    }
    case 'invalid_union': {
      if ('options' in issue && issue.options) {
        const problem = notAChoice(issue.options.map(String), value, typed);
        return here(
          issue.discriminator === 'type' ? { ...problem, code: 'unknown-goal-type' } : problem,
        );
      }
      // Our unions are a scalar of any type, or else a word or a mapping, in that order.
      if (issue.errors.length > 2) {
        const expected = typeof value === 'number' ? 'text' : 'text, a whole number or a boolean';
        return here(wrongType(expected, value, typed));
      }
      const branch = issue.errors[isMapping(value) ? 1 : 0] ?? [];
      return branch.flatMap((inner) => translate(inner, loc, data, source));
    }
    default:
      return here({
        code: 'invalid-type',
        message: `${issue.message}.`,
        hint: 'Change the value.',
      });
  }
}

/** The structure pass: every unknown key, missing key and bad value. Undefined if there are any. */
export function checkStructure<Schema extends z.ZodObject>(
  schema: Schema,
  document: Mapping,
  source: YamlSource,
  findings: Finding[],
): z.output<Schema> | undefined {
  const data = prepare(schema, document, findings);
  let result: z.ZodSafeParseResult<z.output<Schema>>;
  try {
    result = schema.safeParse(data);
  } catch (error) {
    // The library passes its list of faults as arguments, which overflows the stack.
    if (!(error instanceof RangeError)) throw error;
    const message = 'The file has too many wrong values to list.';
    const hint = 'Check that it is the right file.';
    findings.push({ code: 'invalid-type', loc: [], message, hint });
    return undefined;
  }
  for (const issue of result.error?.issues ?? []) {
    for (const finding of translate(issue, [], data, source)) findings.push(finding);
  }
  return hasErrors(findings) ? undefined : result.data;
}
