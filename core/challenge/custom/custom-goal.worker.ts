/** Holds one goal's module and state. The range and its record are reached only by asking the parent. */
import { z } from 'zod';
import { messageOf } from '../../base/errors.ts';
import { serveParent } from '../../base/worker.ts';
import type { EvidenceReader, GoalType, SetupTools } from './goal-type.ts';
import { loadModule } from './load-module.ts';

/** How one call of a module's `compare` ended. */
export type Outcome = { returned: unknown } | { error: string };

let type: GoalType;
let keys: Record<string, unknown>;
let state: unknown;

function parseKeys(written: unknown): Record<string, unknown> {
  const parsed = z.strictObject(type.keys?.(z) ?? {}).safeParse(written);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new Error(`the goal's keys do not fit (${faults.join('; ')})`);
}

const steps = {
  load(file: string, written: unknown): unknown {
    type = (loadModule(file) as { default: GoalType }).default;
    if (typeof type?.compare !== 'function') {
      throw new Error('its default export has no compare function');
    }
    keys = parseKeys(written);
    return { kind: type.kind, assurance: type.assurance, primitive: type.primitive };
  },

  async setup(variables: SetupTools['variables']): Promise<void> {
    state = await type.setup?.({
      keys,
      variables,
      plant: (file) => call('plant', file),
      disclose: (value) => call('disclose', value),
      readFile: (host, path) => call('readFile', host, path),
    });
  },

  async check(values: string[]): Promise<Outcome[]> {
    const evidence: EvidenceReader = {
      streams: () => call('streams'),
      chunks: (stream) => call('chunks', stream),
      text: (stream) => call('text', stream),
      lines: (stream) => call('lines', stream),
      gaps: (stream) => call('gaps', stream),
    };
    const gathered = await type.gather?.({ keys, state, evidence });
    const submissions = type.kind === 'submitted' ? values : [undefined];
    const outcomes = await Promise.allSettled(
      submissions.map(async (submission) => type.compare({ keys, state, gathered, submission })),
    );
    // A value that the module chokes on must not hide a right one.
    return outcomes.map((outcome) =>
      outcome.status === 'fulfilled'
        ? { returned: outcome.value }
        : { error: messageOf(outcome.reason) },
    );
  },
};

const parent = serveParent<{ use(tool: string, args: unknown[]): unknown }>(steps);
const call = <Result>(tool: string, ...args: unknown[]): Promise<Result> =>
  parent.use(tool, args) as Promise<Result>;
