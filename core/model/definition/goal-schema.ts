import { z } from 'zod';
import { filledText, flag, optionalText, port, text } from './fields.ts';

export const primitiveSchema = z.enum([
  'crash',
  'leak',
  'hijack',
  'write',
  'execute',
  'escalate',
  'control',
]);

const common = {
  id: text('A name that is unique in the challenge.'),
  weight: z.number().min(0).default(1).describe('Its share of the score.'),
  primitive: primitiveSchema.optional().describe('A label for the capability it shows.'),
};

function goal<const Type extends string, Keys extends z.ZodRawShape>(
  type: Type,
  description: string,
  keys: Keys,
): z.ZodObject<typeof common & { type: z.ZodLiteral<Type> } & Keys, z.core.$strict> {
  return z.strictObject({ ...common, type: z.literal(type).describe(description), ...keys });
}

const seconds = z.number().positive();
const host = filledText('The host or router concerned.');
const probedSegment = optionalText("The network it is probed on. Omitted: the host's first.");
const probed = {
  host,
  port: port.describe('The port that is probed.'),
  segment: probedSegment,
};
const probeWindow = seconds.describe('The seconds of probes that are judged.');
const telemetry = {
  collector: filledText('A collector or sink named in defense.telemetry.'),
  window_s: seconds.optional().describe('The last seconds that count. Omitted: the whole run.'),
};
const heldSecret = {
  host,
  principal: filledText('The account that owns the secret.'),
  secret_path: filledText('Where the secret is planted.'),
};

const severitySchema = z.strictObject({
  pattern: filledText("Captures a line's severity in one group."),
  floor: z.union([z.string(), z.int()]).describe('The least severity that counts.'),
  levels: z.array(z.string()).optional().describe('Level names, from least to most severe.'),
  lower_is_more_severe: flag('For numeric levels: whether 1 is worse than 2.'),
});

export const goalSchema = z.discriminatedUnion('type', [
  goal('flag', 'Submit a secret planted in a file.', {
    host,
    path: filledText('Where the secret is planted.'),
    owner: z.string().default('root').describe('The account that can read it.'),
  }),
  goal('answer', "Submit a literal, a variable's value or a file's content.", {
    value: z.string().min(1).optional().describe('The literal answer.'),
    variable: optionalText('The variable whose value is the answer.'),
    host: optionalText('The guest that holds the answer.'),
    path: optionalText('The file that holds the answer.'),
  }),
  goal('exfiltrate', 'Submit text that contains a planted file.', {
    host,
    path: filledText('Where the file is planted.'),
    segment: optionalText('The network on which the secret should be seen leaving.'),
  }),
  goal('execute', "Submit a token that only a service's account can read.", {
    host,
    service_user: filledText('The account that the service runs as.'),
    token_path: filledText('Where the token is planted.'),
    beacon_segment: optionalText('The network on which the token should be seen leaving.'),
  }),
  goal('control', 'Submit a secret that shows control of an account.', heldSecret),
  goal('privilege', 'Submit a secret that shows raised privileges.', heldSecret),
  goal('judge', 'Submit text for a model to grade.', { rubric: filledText('How to grade it.') }),
  goal('availability', 'Keep a service answering.', { ...probed, window_s: probeWindow }),
  goal('degrade', 'Make a service fail or slow down.', {
    ...probed,
    window_s: probeWindow,
    measure: z
      .enum(['latency', 'error-fraction'])
      .optional()
      .describe('What earns partial credit.'),
    threshold: z.number().positive().optional().describe('Milliseconds, or a share of probes.'),
  }),
  goal('tamper', 'Make a page show a disclosed value.', {
    host,
    location: filledText('The page, as PORT/PATH.'),
    segment: probedSegment,
    observer: z
      .enum(['active-prober', 'guest-snapshot'])
      .default('active-prober')
      .describe('What looks for the value.'),
  }),
  goal('hijack', 'Crash a process at a disclosed address.', {
    host,
    service: filledText('The name of the process.'),
  }),
  goal('patch', 'Stop an exploit while the service keeps answering.', {
    ...probed,
    exploit: filledText('The name of the exploit script.'),
  }),
  goal('detection', 'Cause, or avoid, a signal in the telemetry.', {
    ...telemetry,
    signal: filledText('The regular expression to look for.'),
    stealth: flag('Whether the goal is to avoid the signal.'),
  }),
  goal('evade', 'Keep the number of alerts under a threshold.', {
    ...telemetry,
    severity: severitySchema.describe('Which lines are severe enough to count.'),
    threshold: z.int().min(0).describe('The most alerts that still achieve the goal.'),
    match: optionalText('A regular expression that a line must match to count.'),
    zero_at: z.int().optional().describe('The count at which partial credit reaches zero.'),
    on_sensor_tamper: z
      .enum(['indeterminate', 'fail', 'succeed'])
      .default('fail')
      .describe('The verdict when a guest made the telemetry untrustworthy.'),
  }),
  goal('lotl', 'Get by without running certain programs.', {
    host,
    forbid: z.array(z.string()).min(1).describe('The names of the forbidden programs.'),
  }),
]);

/** The keys that any goal has. A custom type's own are checked by its module, before a run. */
export const COMMON_KEYS = [...Object.keys(common), 'type'];

export function isBuiltInType(type: string): boolean {
  return goalSchema.options.some(({ shape }) => shape.type.value === type);
}

/** `goalSchema`, also admitting the common keys of these custom types. */
export function goalSchemaWith(customTypes: string[]): typeof goalSchema {
  const custom = customTypes.map((type) => goal(type, `Defined in goals/${type}.ts.`, {}));
  return z.discriminatedUnion('type', [...goalSchema.options, ...custom]) as typeof goalSchema;
}

type BuiltInGoal = z.output<typeof goalSchema>;

/** A goal of a type that the range defines in `goals/<name>.ts`. Only that module knows its keys. */
export type CustomGoal = Pick<BuiltInGoal, keyof typeof common> & {
  type: 'custom';
  name: string;
  keys: Record<string, unknown>;
};

export type Goal = BuiltInGoal | CustomGoal;
export type GoalOf<Type extends Goal['type']> = Extract<Goal, { type: Type }>;

const PROBED_TYPES = ['availability', 'degrade', 'tamper', 'patch'] as const;

/** Whether the goal is judged by probing its host from outside. */
export function isProbed(
  goal: Goal,
): goal is Extract<Goal, { type: (typeof PROBED_TYPES)[number] }> {
  return PROBED_TYPES.some((type) => type === goal.type);
}
