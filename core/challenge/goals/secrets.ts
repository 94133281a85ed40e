/** The goals that are achieved by submitting something known only here. */

import { decodeText } from '../../base/decode.ts';
import { StudioError } from '../../base/errors.ts';
import type { Goal, GoalOf } from '../../model/definition/goal-schema.ts';
import { plantScriptOf } from '../../model/definition/path-schema.ts';
import { readFile } from '../../runtime/channel/operations.ts';
import type { ArmedGoal, GoalContext } from '../armed-goal.ts';
import type { Placement } from '../plants.ts';
import { findInRange } from '../range-files.ts';
import { readScript } from '../script.ts';
import { achieved, failed, type Verdict } from '../verdict.ts';

const SECRET_TYPES = ['flag', 'exfiltrate', 'execute', 'control', 'privilege'] as const;
type SecretGoal = GoalOf<(typeof SECRET_TYPES)[number]>;

export function hasSecret(goal: Goal): goal is SecretGoal {
  return SECRET_TYPES.some((type) => type === goal.type);
}

export function placementOf(goal: SecretGoal): Placement {
  const at = { goal: goal.id, guest: goal.host, mode: '600' };
  if (goal.type === 'flag') return { ...at, path: goal.path, owner: goal.owner };
  if (goal.type === 'exfiltrate') return { ...at, path: goal.path, owner: 'root', mode: '644' };
  if (goal.type === 'execute') return { ...at, path: goal.token_path, owner: goal.service_user };
  return { ...at, path: goal.secret_path, owner: goal.principal };
}

function verdictOn(isRight: boolean, wanted: string): Verdict {
  return isRight ? achieved(`The ${wanted} was submitted.`) : failed(`No value was the ${wanted}.`);
}

/** The script that plants a goal's secret in place of a file, if the range has one. */
export async function readPlantScript(folder: string, { id }: Goal): Promise<string | undefined> {
  const file = await findInRange(folder, plantScriptOf(id));
  return file && readScript(file);
}

export async function armSecret(
  goal: SecretGoal,
  { plants, loaded }: GoalContext,
): Promise<ArmedGoal> {
  const script = await readPlantScript(loaded.folder, goal);
  const planted = await plants.secret({ ...placementOf(goal), script });
  const isRight = (value: string): boolean =>
    goal.type === 'exfiltrate' ? value.includes(planted.secret) : value === planted.secret;
  return { planted, check: (values) => verdictOn(values.some(isRight), 'secret') };
}

async function answerOf(goal: GoalOf<'answer'>, context: GoalContext): Promise<string> {
  const { value, variable, host = '', path = '' } = goal;
  const { draws, loaded, range, signal } = context;
  if (value !== undefined) return value;
  if (variable === undefined) {
    return decodeText(await readFile(range.guest(host).channel, path, { signal })).text;
  }
  const isDrawn = Object.hasOwn(draws, variable);
  return String(isDrawn ? draws[variable] : loaded.range.variables[variable]?.default);
}

export async function armAnswer(goal: GoalOf<'answer'>, context: GoalContext): Promise<ArmedGoal> {
  const answer = (await answerOf(goal, context)).trim();
  if (answer === '') {
    throw new StudioError(
      'answer-empty',
      `The answer of the goal "${goal.id}" is empty, so submitting nothing would achieve it.`,
      goal.path ? `Have the recipe of "${goal.host}" write ${goal.path}.` : 'Give it a value.',
    );
  }
  return { check: (values) => verdictOn(values.includes(answer), 'answer') };
}
