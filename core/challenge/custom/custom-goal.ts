/** Goals of a range's own types. Their modules run with the user's rights, as recipes do. */

import { z } from 'zod';
import { decodeText } from '../../base/decode.ts';
import { messageOf, StudioError } from '../../base/errors.ts';
import { parseForSchema } from '../../base/json.ts';
import type { GoalSummary } from '../../format/streams/challenge.ts';
import type { StreamName } from '../../format/streams/lines.ts';
import { CUSTOM_GOALS_FOLDER } from '../../model/definition/custom-goals.ts';
import { type CustomGoal, primitiveSchema } from '../../model/definition/goal-schema.ts';
import { readFile } from '../../runtime/channel/operations.ts';
import type { ArmedGoal, GoalContext } from '../armed-goal.ts';
import { bytesOf, causesOf, type Evidence, type Gap, type Stream } from '../evidence.ts';
import { isGuestsDoing, unproven } from '../loss.ts';
import { findInRange } from '../range-files.ts';
import { achieved, best, failed, indeterminate, type Verdict } from '../verdict.ts';
import type { Outcome } from './custom-goal.worker.ts';
import { type Handlers, ModuleThread } from './module-thread.ts';

const traitsSchema = z.object({
  kind: z.enum(['submitted', 'observed']).default('observed'),
  assurance: z
    .enum(['host-anchored', 'introspected', 'guest-corroborated', 'model-graded'])
    .default('guest-corroborated'),
  primitive: primitiveSchema.optional(),
});

const plantSchema = z.strictObject({
  host: z.string(),
  path: z.string().startsWith('/'),
  owner: z.string().default('root'),
  mode: z
    .string()
    .regex(/^[0-7]{3,4}$/)
    .default('600'),
});

const verdictSchema = z.strictObject({
  achieved: z.boolean().default(false),
  indeterminate: z.boolean().default(false),
  partial: z.number().min(0).max(1).optional(),
  reason: z.string().optional(),
});

const pathOf = ({ name }: CustomGoal): string => `${CUSTOM_GOALS_FOLDER}/${name}.ts`;

function parse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new Error(`${what} is not valid (${faults.join('; ')})`);
}

function refusal(goal: CustomGoal, cause: string): StudioError {
  const message = `${pathOf(goal)} cannot set up the goal "${goal.id}": ${cause.replace(/\.$/, '')}.`;
  const hint = "Fix the module, or the goal's keys in challenges.yaml.";
  return new StudioError('custom-goal-failed', message, hint);
}

async function load(
  thread: ModuleThread,
  folder: string,
  goal: CustomGoal,
): Promise<Partial<GoalSummary>> {
  const file = await findInRange(folder, pathOf(goal));
  try {
    if (!file) throw new Error('it is not a file');
    const declared = await thread.step('load', [file, goal.keys]);
    const { primitive, ...traits } = parse(traitsSchema, declared, 'its export');
    return { ...traits, primitive: goal.primitive ?? primitive ?? null };
  } catch (error) {
    throw refusal(goal, messageOf(error));
  }
}

/** Loads the goal's module and has it check the goal's keys. */
export async function requireCustomGoal(folder: string, goal: CustomGoal): Promise<void> {
  const thread = new ModuleThread();
  await load(thread, folder, goal).finally(() => thread.close());
}

function setupTools({ id }: CustomGoal, { plants, range, signal }: GoalContext): Handlers {
  return {
    async plant(file: unknown) {
      const { host, ...rest } = parse(plantSchema, file, 'what it plants');
      return (await plants.secret({ goal: id, guest: host, ...rest })).secret;
    },
    disclose: (value: unknown) => plants.disclose(id, String(value)),
    readFile: async (host: string, path: string) =>
      decodeText(await readFile(range.guest(host).channel, path, { signal })).text,
  };
}

/** `overlooked` gives, by stream, the gaps in what the module read without asking about them. */
function evidenceTools(
  evidence: Evidence,
  catchUp: () => Promise<void>,
): { tools: Handlers; hasRead(): boolean; overlooked(): [stream: string, gaps: Gap[]][] } {
  const [found, asked] = [new Map<string, Gap[]>(), new Set<string>()];
  let caughtUp: Promise<void> | undefined;
  const upToDate = (): Promise<void> => {
    caughtUp ??= catchUp();
    return caughtUp;
  };
  const read = async (name: string): Promise<Stream> => {
    await upToDate();
    const stream = await evidence.read(name as StreamName);
    found.set(name, stream.gaps);
    return stream;
  };
  const text = async (name: string): Promise<string> =>
    bytesOf((await read(name)).chunks).toString();
  const tools = {
    streams: () => upToDate().then(() => evidence.streams),
    // Copied, since a small Buffer shares its memory with whatever else this process has read.
    chunks: async (name: string) =>
      (await read(name)).chunks.map(({ start, end, bytes }) => ({
        start,
        end,
        bytes: new Uint8Array(bytes),
      })),
    text,
    // A guest can write anything into a log.
    lines: async (name: string) =>
      (await text(name))
        .split('\n')
        .map((line) => parseForSchema(line))
        .filter((line) => typeof line === 'object' && line !== null),
    gaps: async (name: string) => {
      asked.add(name);
      return (await read(name)).gaps;
    },
  };
  const overlooked = (): [string, Gap[]][] =>
    [...found].filter(([name, gaps]) => gaps.length > 0 && !asked.has(name));
  return { tools, hasRead: () => caughtUp !== undefined, overlooked };
}

function toVerdict(goal: CustomGoal, outcome: Outcome): Verdict {
  if ('error' in outcome) throw new Error(outcome.error);
  const { returned } = outcome;
  const said = typeof returned === 'boolean' ? { achieved: returned } : returned;
  const verdict = parse(verdictSchema, said, 'what compare returned');
  const { reason = `Judged by ${pathOf(goal)}.`, partial } = verdict;
  if (verdict.indeterminate) return indeterminate(reason);
  return verdict.achieved ? achieved(reason) : failed(reason, partial);
}

export async function armCustom(goal: CustomGoal, context: GoalContext): Promise<ArmedGoal> {
  const { loaded, range, draws, evidence, recorder } = context;
  const thread = new ModuleThread();
  context.onClose(() => thread.close());
  const traits = await load(thread, loaded.folder, goal);
  const defaults = Object.entries(loaded.range.variables).map(([name, { default: value }]) => [
    name,
    value,
  ]);
  const variables = { ...Object.fromEntries(defaults), ...draws };
  await thread.step('setup', [variables], setupTools(goal, context)).catch((error: unknown) => {
    throw refusal(goal, recorder.mask(messageOf(error)));
  });
  const guests = range.plan.guests.map(({ name }) => name);
  const comesFromGuest = (stream: string): boolean =>
    stream.startsWith('telemetry') ||
    range.plan.guests.some(({ name, kind }) => kind === 'vm' && stream === `exec/${name}`);
  return {
    traits,
    async check(values) {
      const { tools, hasRead, overlooked } = evidenceTools(evidence, () =>
        evidence.catchUp(guests),
      );
      const outcomes = (await thread
        .step('check', [values], tools)
        .catch((error: unknown) => [{ error: messageOf(error) }])) as Outcome[];
      const lossy = overlooked();
      if (lossy.length > 0) {
        const causes = causesOf(lossy.flatMap(([, gaps]) => gaps));
        const isByGuest = lossy.some(([stream, gaps]) =>
          isGuestsDoing(gaps, { isSensorInGuest: comesFromGuest(stream) }),
        );
        return unproven(`What it read has a gap (${causes}).`, isByGuest);
      }
      const verdicts = outcomes.map((outcome) => {
        try {
          return toVerdict(goal, outcome);
        } catch (error) {
          // A player chooses what is submitted, and much of what is recorded.
          const reason = `The check failed: ${messageOf(error).replace(/\.$/, '')}.`;
          return unproven(reason, values.length > 0 || hasRead());
        }
      });
      return best(verdicts) ?? failed('Nothing was submitted.');
    },
  };
}
