/** Reads goals of a range's own types without running the modules that define them. */
import { type Challenge, challengesSchemaWith } from './challenges-schema.ts';
import { NAME } from './checks/names.ts';
import type { Finding } from './diagnostics.ts';
import { COMMON_KEYS, type Goal, isBuiltInType } from './goal-schema.ts';
import { checkStructure } from './structure.ts';
import { isMapping, type Mapping, valueAt, type YamlSource } from './yaml-source.ts';

export const CUSTOM_GOALS_FOLDER = 'goals';

/** The types that these files of `goals/` define. A built-in type cannot be redefined. */
export function customTypesAmong(files: string[]): string[] {
  return files
    .filter((file) => file.endsWith('.ts') && !file.endsWith('.d.ts'))
    .map((file) => file.slice(0, -'.ts'.length))
    .filter((type) => NAME.test(type) && !isBuiltInType(type));
}

function keysOf(goal: unknown, areCommon: boolean): Mapping {
  const entries = Object.entries(isMapping(goal) ? goal : {});
  return Object.fromEntries(entries.filter(([key]) => COMMON_KEYS.includes(key) === areCommon));
}

function mapList(parent: unknown, key: string, change: (item: unknown) => unknown): unknown {
  const list = isMapping(parent) && parent[key];
  return Array.isArray(list) ? { ...(parent as Mapping), [key]: list.map(change) } : parent;
}

/** The structure pass for challenges.yaml. A custom goal's own keys are set aside, unchecked. */
export function checkChallengeStructure(
  document: Mapping,
  customTypes: string[],
  source: YamlSource,
  findings: Finding[],
): Challenge[] | undefined {
  const isCustom = (goal: unknown): boolean =>
    isMapping(goal) && customTypes.includes(goal.type as string);
  const common = mapList(document, 'challenges', (challenge) =>
    mapList(challenge, 'goals', (goal) => (isCustom(goal) ? keysOf(goal, true) : goal)),
  ) as Mapping;
  const checked = checkStructure(challengesSchemaWith(customTypes), common, source, findings);
  for (const finding of findings.filter(({ code }) => code === 'unknown-goal-type')) {
    finding.hint += ` A type of your own is a module, ${CUSTOM_GOALS_FOLDER}/NAME.ts.`;
  }
  return checked?.challenges.map((challenge, position) => ({
    ...challenge,
    goals: challenge.goals.map((goal, index): Goal => {
      if (!isCustom(goal)) return goal;
      const keys = keysOf(valueAt(document, ['challenges', position, 'goals', index]), false);
      return { ...goal, type: 'custom', name: goal.type, keys };
    }),
  }));
}
