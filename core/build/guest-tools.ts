import { randomBytes } from 'node:crypto';
import type { Readable } from 'node:stream';
import { parseArgs } from 'node:util';
import { errnoOf, messageOf } from '../base/errors.ts';
import {
  BUDGET_EXPIRED,
  type Channel,
  DEFAULT_BUDGET_MS,
  MAX_BUDGET_MS,
  type OutputSink,
} from '../runtime/channel/channel.ts';
import { exec, writeFile } from '../runtime/channel/operations.ts';

const USAGE_ERROR = 2;
const CHANNEL_FAILURE = 125;
const USAGE = {
  IR_EXEC: 'IR_EXEC [--user U] [--budget-ms N] [--cwd DIR] (-- ARGV… | --script FILE)',
  IR_PUSH: 'IR_PUSH LOCAL REMOTE [--mode 644]',
};

export type Tool = keyof typeof USAGE;

/** Opens a file where the recipe runs. Undefined for anything but a file. */
export type OpenFile = (
  cwd: string,
  name: string,
) => Promise<{ stream: Readable; size: number } | undefined>;

export interface ToolCall {
  tool: Tool;
  /** The caller's working folder, against which its local paths resolve. */
  cwd: string;
  args: string[];
  signal: AbortSignal;
  onOutput: OutputSink;
  openFile: OpenFile;
}

class UsageError extends Error {}

async function upload(
  channel: Channel,
  call: ToolCall,
  local: string,
  remote: string,
  options: { mode: string; user?: string },
): Promise<void> {
  const file = await call.openFile(call.cwd, local);
  if (!file) throw new UsageError(`${local} is not a file`);
  try {
    await writeFile(channel, remote, file, { ...options, signal: call.signal });
  } finally {
    file.stream.destroy();
  }
}

async function irExec(channel: Channel, call: ToolCall): Promise<number> {
  const text = { type: 'string' } as const;
  const options = { user: text, 'budget-ms': text, cwd: text, script: text };
  const { values, positionals } = parseArgs({ args: call.args, options, allowPositionals: true });
  const { user, cwd, script } = values;
  const budgetMs = Number(values['budget-ms'] ?? DEFAULT_BUDGET_MS);
  if (!Number.isInteger(budgetMs) || budgetMs < 1 || budgetMs > MAX_BUDGET_MS) {
    throw new UsageError(`--budget-ms takes a whole number from 1 to ${MAX_BUDGET_MS}`);
  }
  if ((script === undefined) === (positionals.length === 0))
    throw new UsageError('give either a command or --script');
  if (script !== undefined && ![undefined, 'root', 'agent'].includes(user)) {
    throw new UsageError('--script runs only as root or agent');
  }
  const remote = `/tmp/.ir-script-${randomBytes(8).toString('hex')}`;
  if (script !== undefined) await upload(channel, call, script, remote, { mode: '700', user });
  // The guest's own `env` gives a script with no #! line the guest's own shell.
  const argv = script === undefined ? positionals : ['env', remote];
  const { rc, timedOut } = await channel.run(
    argv,
    { user, cwd, budgetMs, signal: call.signal },
    call.onOutput,
  );
  if (script !== undefined) await exec(channel, channel.script('rm -f "$1"', remote));
  if (timedOut)
    await call.onOutput('stderr', Buffer.from(`IR_EXEC: the budget of ${budgetMs} ms ran out\n`));
  return timedOut ? BUDGET_EXPIRED : rc;
}

async function irPush(channel: Channel, call: ToolCall): Promise<number> {
  const options = { mode: { type: 'string' } } as const;
  const { values, positionals } = parseArgs({ args: call.args, options, allowPositionals: true });
  const [local, remote] = positionals;
  const { mode = '644' } = values;
  if (!local || !remote || positionals.length > 2)
    throw new UsageError('give a local path and a path in the guest');
  if (!/^[0-7]{3,5}$/.test(mode)) throw new UsageError('--mode takes an octal mode');
  await upload(channel, call, local, remote, { mode });
  return 0;
}

/** Carries out one call of IR_EXEC or IR_PUSH, and gives the status that the recipe sees. */
export async function runTool(channel: Channel, call: ToolCall): Promise<number> {
  try {
    return await (call.tool === 'IR_EXEC' ? irExec : irPush)(channel, call);
  } catch (error) {
    const misused = error instanceof UsageError || errnoOf(error)?.startsWith('ERR_PARSE_ARGS');
    const usage = misused ? `usage: ${USAGE[call.tool]}\n` : '';
    await call.onOutput('stderr', Buffer.from(`${call.tool}: ${messageOf(error)}\n${usage}`));
    return misused ? USAGE_ERROR : CHANNEL_FAILURE;
  }
}
