import { z } from 'zod';
import { HIGHEST_PORT } from '../../base/service.ts';
import { type Finding, type Loc, quote } from './diagnostics.ts';
import { optionalText, type Problem, rule, scalar } from './fields.ts';
import { LIMITS } from './limits.ts';
import { isMapping, type Mapping } from './yaml-source.ts';

const variableKeys = z.strictObject({
  default: scalar.describe('The value that plans and builds use.'),
  type: z
    .enum(['text', 'password', 'port', 'int', 'choice'])
    .optional()
    .describe('What kind of value it is. A port, int or choice can be drawn.'),
  min: z.int().optional().describe('The lowest value drawn. Omitted for a port: 1024.'),
  max: z.int().optional().describe('The highest value drawn. Omitted for a port: 65535.'),
  choices: z.array(z.string()).optional().describe('The values of a choice.'),
  description: optionalText('What the variable is for.'),
  draw: z.enum(['boot']).optional().describe('Gives each run a value other than the default.'),
});

export type Variable = z.output<typeof variableKeys>;

/** The inclusive bounds that a `port` or `int` is drawn between. */
export function drawBounds({ type, min, max }: Variable): [number, number] | undefined {
  if (type === 'port') return [min ?? 1024, max ?? HIGHEST_PORT];
  return type === 'int' && min !== undefined && max !== undefined ? [min, max] : undefined;
}

function invalid(key: keyof Variable, message: string, hint: string): Problem {
  return { code: 'invalid-variable', loc: [key], message, hint };
}

function drawProblem(variable: Variable): Problem | undefined {
  const { default: value, type, choices } = variable;
  const nothingElse = 'There is no value to draw but the default.';
  if (type === 'choice') {
    const hasOther = choices?.some((choice) => choice !== value);
    return hasOther ? undefined : invalid('choices', nothingElse, 'Add another choice.');
  }
  const bounds = drawBounds(variable);
  if (!bounds) {
    const hint = 'Use type port, type choice, or type int with both min and max.';
    return invalid('draw', 'This variable cannot be drawn.', hint);
  }
  const [low, high] = bounds;
  if (type === 'port' && (low < 1 || high > HIGHEST_PORT)) {
    return invalid(low < 1 ? 'min' : 'max', `Ports run from 1 to ${HIGHEST_PORT}.`, 'Change it.');
  }
  if (low < high || (low === high && low !== value)) return undefined;
  return invalid('draw', nothingElse, `Widen min and max, which are now ${low} and ${high}.`);
}

function variableProblem(variable: Variable): Problem | undefined {
  const { default: value, type, min, max, choices, draw } = variable;
  if ((type === 'port' || type === 'int') && typeof value !== 'number') {
    const hint = 'Write the default as a number, without quotes.';
    return invalid('default', `A variable of type ${type} needs a whole number.`, hint);
  }
  if (type === 'choice' && !choices?.length) {
    return invalid(
      'choices',
      'A variable of type choice needs choices.',
      'List them in "choices".',
    );
  }
  if (type === 'choice' && !choices?.includes(value as string)) {
    return invalid('default', 'The default is not one of the choices.', 'Add it to them, as text.');
  }
  if (min !== undefined && max !== undefined && min > max) {
    return invalid('min', `min (${min}) is above max (${max}).`, 'Swap them.');
  }
  return draw && drawProblem(variable);
}

export const variableSchema = variableKeys.check(rule(variableProblem));

const REFERENCE = /\{\{\s*([\p{L}\p{N}_]+)\s*\}\}/gu;
const LONE_REFERENCE = new RegExp(`^${REFERENCE.source}$`, 'u');

/** Puts each variable's default in place of `{{name}}`, everywhere but in `variables` itself. */
export function substituteVariables(document: Mapping, findings: Finding[]): Mapping {
  const defaults = new Map<string, unknown>();
  for (const [name, variable] of Object.entries(document.variables ?? {})) {
    if (isMapping(variable) && 'default' in variable) defaults.set(name, variable.default);
  }
  const loc: Loc = [];
  let budget: number = LIMITS.characters;

  function lookUp(name: string): unknown {
    const value = defaults.get(name);
    if (value === undefined) {
      const message = `No variable ${quote(name)} is declared with a default.`;
      const hint = 'Declare it under "variables", with a default.';
      const misspelt = { name, among: defaults };
      findings.push({ code: 'undeclared-variable', loc: [...loc], message, hint, misspelt });
    }
    // A default of the wrong type is reported where it is declared, by the next pass.
    if (budget < 0 || typeof value === 'object') return '';
    budget -= String(value).length;
    if (budget < 0) {
      const message = `Variables expand to more than ${LIMITS.characters} characters.`;
      const hint = 'Ship long text as a file of a recipe instead.';
      findings.push({ code: 'expansion-too-large', loc: [...loc], message, hint });
    }
    return value;
  }

  function visitAt(step: string | number, value: unknown): unknown {
    loc.push(step);
    const result = loc.length === 1 && step === 'variables' ? value : visit(value);
    loc.pop();
    return result;
  }

  function visit(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item, index) => visitAt(index, item));
    if (isMapping(value)) {
      const entries = Object.entries(value).map(([key, item]) => [key, visitAt(key, item)]);
      return Object.fromEntries(entries);
    }
    if (typeof value !== 'string' || !value.includes('{{')) return value;
    const lone = LONE_REFERENCE.exec(value.trim())?.[1];
    return lone ? lookUp(lone) : value.replace(REFERENCE, (_, name) => String(lookUp(name)));
  }

  return visit(document) as Mapping;
}
