import type { Loc } from '../definition/diagnostics.ts';
import { challengesJsonSchema } from '../definition/json-schema.ts';
import { asMapping, type Mapping, valueAt } from '../definition/yaml-source.ts';
import { listAt } from './change.ts';
import { itemLines, styleOf, withItemLines } from './format.ts';
import { nextFreeName } from './next-free.ts';
import type { Operation } from './operation.ts';
import { type Outline, textAt } from './outline.ts';
import { readSource } from './source.ts';
import { writtenAs } from './written-item.ts';

/** A goal as it is written, which may be half done. */
export interface OutlineGoal {
  loc: Loc;
  challenge: string;
  id: string;
  type: string;
  host: string | undefined;
  written: unknown;
}

export function goalsOf(challenges: unknown): OutlineGoal[] {
  return listAt(challenges, ['challenges']).flatMap((challenge, position) =>
    listAt(challenge, ['goals']).map((written, index) => ({
      loc: ['challenges', position, 'goals', index],
      challenge: textAt(challenge, ['id']) ?? '',
      id: textAt(written, ['id']) ?? '',
      type: textAt(written, ['type']) ?? '',
      host: textAt(written, ['host']),
      written,
    })),
  );
}

const GOAL_SCHEMAS = listAt(challengesJsonSchema(), [
  ...['properties', 'challenges', 'items'],
  ...['properties', 'goals', 'items', 'oneOf'],
]);

/** The JSON Schema of each built-in type of goal. */
export const GOAL_TYPES = new Map(
  GOAL_SCHEMAS.map((schema) => [textAt(schema, ['properties', 'type', 'const']) ?? '', schema]),
);

/** The host that an attacker is most likely after: one with sensitive data, else the last. */
function likelyTarget({ guests, data, foothold }: Outline): string | undefined {
  const hosts = guests.filter(({ role }) => role === 'host');
  const prize = hosts.find(({ loc }) =>
    listAt(data, [...loc, 'data']).some((file) => valueAt(file, ['sensitive']) === true),
  );
  return (prize ?? hosts.findLast(({ name }) => name !== foothold) ?? hosts[0])?.name;
}

/** A value for every key that some type requires, taken from what the range declares. */
function startingKeys(outline: Outline, id: string, host: string | undefined): Mapping {
  const spec = valueAt(outline.data, outline.nodes.get(host ?? '')?.loc ?? ['none']);
  const services = listAt(spec, ['services']);
  // The prober speaks HTTP.
  const web = services.find((one) => /^(80|8\d{3})$/.test(textAt(one, ['port']) ?? ''));
  const port = valueAt(web, ['port']) ?? 80;
  const user = textAt(spec, ['users', 0, 'name']) ?? 'nobody';
  return {
    host: host ?? '',
    path: `/root/${id}.txt`,
    principal: 'root',
    secret_path: `/root/${id}.txt`,
    service_user: user,
    token_path: `/var/tmp/${id}.txt`,
    rubric: 'Full marks if the report names the weakness and its fix.',
    port,
    window_s: 30,
    location: `${port}/index.html`,
    service: textAt(services, [0, 'name']) ?? 'server',
    exploit: 'exploit.sh',
    collector: textAt(outline.data, ['defense', 'telemetry', 0, 'collector']) ?? '',
    signal: '(?i)failed password',
    severity: { pattern: 'level=(\\d+)', floor: 5 },
    threshold: 0,
    forbid: ['nmap'],
  };
}

function requiredKeys(outline: Outline, type: string, id: string, host?: string): Mapping {
  const starting = startingKeys(outline, id, host ?? likelyTarget(outline));
  // An answer has three possible sources, so its schema requires none.
  if (type === 'answer')
    return host === undefined ? { value: 'the answer' } : { host, path: '/etc/hostname' };
  const keys = listAt(GOAL_TYPES.get(type), ['required']).map(String);
  return Object.fromEntries(
    keys.filter((key) => key in starting).map((key) => [key, starting[key]]),
  );
}

function idsOf(items: unknown[]): Set<string> {
  return new Set(items.flatMap((item) => textAt(item, ['id']) ?? []));
}

/**
 * Adds a goal that is valid as it stands. A `position` past the last challenge starts a new one,
 * and the file if there is none.
 */
export function addGoal(position: number, type: string, host?: string): Operation {
  return (outline, texts) => {
    const challenges = listAt(readSource(texts.challenges).data, ['challenges']);
    const taken = idsOf(listAt(challenges, [position, 'goals']));
    const id = nextFreeName(host === undefined ? type : `${host.slice(0, 40)}-${type}`, taken);
    const goal = { id, type, ...requiredKeys(outline, type, id, host) };
    if (position < challenges.length)
      return {
        challenges: [{ op: 'insert', loc: ['challenges', position, 'goals'], values: [goal] }],
      };
    const challenge = {
      id: nextFreeName(textAt(outline.data, ['range', 'name']) || 'challenge', idsOf(challenges)),
      prompt: textAt(outline.data, ['range', 'description'])?.trim() || 'Achieve the goals.',
      // Later goals copy the style of the first, and most are too long for one line.
      goals: [withItemLines(goal, itemLines(goal, styleOf(texts.challenges), false))],
    };
    return { challenges: [{ op: 'insert', loc: ['challenges'], values: [challenge] }] };
  };
}

/** Keys whose meaning depends on the type, so that a value kept from another would mislead. */
const TYPE_BOUND_KEYS = new Set(['threshold']);

/** Changes a goal's type. It keeps the keys that both types have, and gains those that it needs. */
export function retypeGoal(loc: Loc, type: string): Operation {
  return (outline, texts) => {
    const goal = asMapping(valueAt(readSource(texts.challenges).data, loc));
    const kept = Object.entries(goal).filter(
      ([key]) => valueAt(GOAL_TYPES.get(type), ['properties', key]) && !TYPE_BOUND_KEYS.has(key),
    );
    const id = textAt(goal, ['id']) ?? type;
    const needed = requiredKeys(outline, type, id, textAt(goal, ['host']));
    const value = { ...needed, ...Object.fromEntries(kept), type };
    return { challenges: [{ op: 'set', loc, value }] };
  };
}

/** Repeats a challenge or a goal just after itself, under a free id. */
export function duplicateItem(loc: Loc): Operation {
  return (_, texts) => {
    const source = readSource(texts.challenges);
    const { data } = source;
    const list = loc.slice(0, -1);
    const id = nextFreeName(textAt(data, [...loc, 'id']) ?? 'copy', idsOf(listAt(data, list)));
    const values = [writtenAs(source, loc, { ...(valueAt(data, loc) as Mapping), id })];
    return { challenges: [{ op: 'insert', loc: list, values, index: Number(loc.at(-1)) + 1 }] };
  };
}
