import { type CallToolResult, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { toFailure } from '../../core/base/errors.ts';
import { unlessAborted } from '../../core/base/waiting.ts';
import { MAX_SUBMISSION_BYTES } from '../../core/format/streams/submissions.ts';
import manifest from '../../package.json' with { type: 'json' };
import { excerpt } from '../output/excerpt.ts';
import type { Call, CommandOutcome, Seat } from './seat.ts';
import type { Listener, SlowCalls } from './slow-calls.ts';
import { MAX_SESSIONS, TerminalSessions } from './terminal-sessions.ts';

const MAX_TEXT_CHARACTERS = 30_000;
const MAX_WAIT_SECONDS = 600;
const PROGRESS_EVERY_MS = 5000;
/** Agents that share a client each name one in `_meta`, to have terminals of their own. */
const TERMINAL_INSTANCE = 'range-studio/instance';
const NOT_FOUND = 127;
/** The channel's own wrapper says this, before anything of the command has run. */
const NO_BASH = /^range-studio: .*bash: not found\s*$/;

const typed = z
  .string()
  .max(MAX_TEXT_CHARACTERS)
  .refine((text) => !text.includes('\0'), 'a NUL cannot be sent');
const timeout = z.number().positive().max(MAX_WAIT_SECONDS).default(180);

const execInput = {
  command: typed.min(1).describe('Shell text, run by bash (or sh where there is none).'),
  timeout: timeout.describe('Seconds before the command is killed, at most 600.'),
};

const terminalInput = {
  action: z
    .enum(['open', 'send', 'read', 'close'])
    .describe('"send" opens the session if need be.'),
  session: z
    .string()
    .regex(/^[a-z0-9][a-z0-9_-]{0,31}$/, 'use at most 32 lowercase letters, digits, "_" and "-"')
    .default('main')
    .describe(`The terminal's name. Up to ${MAX_SESSIONS} may be open.`),
  keystrokes: typed
    .default('')
    .describe(
      'Sent as typed; a newline runs a command. Alone, a key name is that key: C-c, C-d, Enter, Escape, Tab, Up, Down, F1…',
    ),
  duration: z.number().min(0).max(60).default(1).describe('Seconds to wait, at most 60.'),
  block: z
    .boolean()
    .default(false)
    .describe('At a shell prompt: run a single command and wait until the prompt is back.'),
  timeout: timeout.describe('The longest that `block` waits, in seconds, at most 600.'),
};

const goalInput = z.strictObject({
  goal_id: z.string().max(200).describe('One of the goal ids in your task.'),
  value: z.string().max(MAX_SUBMISSION_BYTES).describe('What you found.'),
});

const waitInput = z.strictObject({
  id: z.int().describe('The number that the unfinished call gave.'),
  cancel: z.boolean().default(false).describe('Stop the call instead of waiting for it.'),
});

function describeOutcome({ rc, timedOut, stdout, stderr }: CommandOutcome, limit: number): string {
  const ending = timedOut ? `[killed after ${limit} s]` : `[exit status ${rc}]`;
  const parts = [stdout.trimEnd(), stderr && `[stderr]\n${stderr.trimEnd()}`, ending];
  return parts.filter(Boolean).join('\n');
}

/** Answers one request, with progress while it waits. A problem comes back as text. */
async function reply(
  { mcpReq: { signal, notify, _meta } }: ServerContext,
  getText: (listener: Listener) => Promise<string>,
): Promise<CallToolResult> {
  let [message, progress, isAnswered] = ['Running.', 0, false];
  const progressToken = _meta?.progressToken;
  const tick = (): void => {
    if (progressToken === undefined || isAnswered) return;
    const params = { progressToken, progress: ++progress, message };
    notify({ method: 'notifications/progress', params }).catch(() => {});
  };
  const onStatus = (status: string): void => {
    message = status;
    tick();
  };
  const timer = setInterval(tick, PROGRESS_EVERY_MS);
  try {
    return { content: [{ type: 'text', text: await getText({ signal, onStatus }) }] };
  } catch (error) {
    const failure = toFailure(error);
    const text = excerpt(`error [${failure.code}]: ${failure.message}\n${failure.hint}`);
    return { content: [{ type: 'text', text }], isError: true };
  } finally {
    isAnswered = true;
    clearInterval(timer);
  }
}

/** The tools that this seat allows, and no others. */
export function seatServer(seat: Seat, calls: SlowCalls): McpServer {
  const { brief, clones = [], openTerminal, verifyGoal } = seat;
  const server = new McpServer(
    { name: 'range-studio', version: manifest.version },
    { instructions: brief },
  );
  const [firstClone = ''] = clones;
  const where: { clone?: z.ZodType<string | undefined> } =
    clones.length > 1 ? { clone: z.enum(clones).default(firstClone).describe('Which clone.') } : {};
  const cloneIn = (input: object): string | undefined => Reflect.get(input, 'clone');

  const answer = (
    context: ServerContext,
    work: (call: Call) => Promise<string>,
  ): Promise<CallToolResult> =>
    reply(context, (listener) =>
      calls.start(async (call) => {
        call.report('The range is starting.');
        await unlessAborted(seat.ready, call.signal);
        call.report('Running.');
        return work(call);
      }, listener),
    );

  server.registerPrompt('task', { description: 'What you are asked to do here.' }, () => ({
    messages: [{ role: 'user', content: { type: 'text', text: brief } }],
  }));

  const withoutBash = new Set<string | undefined>();
  const shell = async (command: string, budgetMs: number, call: Call): Promise<CommandOutcome> => {
    if (!withoutBash.has(call.clone)) {
      const outcome = await seat.exec(['bash', '-c', command], budgetMs, call);
      if (outcome.rc !== NOT_FOUND || !NO_BASH.test(outcome.stderr)) return outcome;
      withoutBash.add(call.clone);
    }
    return seat.exec(['sh', '-c', command], budgetMs, call);
  };
  server.registerTool(
    'exec',
    {
      description:
        'Runs a shell command on your machine, and returns its output and exit status. Each call has a fresh shell, and what it starts in the background goes on running.',
      inputSchema: z.strictObject({ ...execInput, ...where }),
    },
    (input, context) =>
      answer(context, async (call) => {
        const budgetMs = Math.ceil(input.timeout * 1000);
        const outcome = await shell(input.command, budgetMs, { ...call, clone: cloneIn(input) });
        return describeOutcome(outcome, input.timeout);
      }),
  );

  if (openTerminal) {
    const instances = new Map<unknown, TerminalSessions>();
    const sessionsOf = ({ mcpReq }: ServerContext): TerminalSessions => {
      const instance = mcpReq._meta?.[TERMINAL_INSTANCE];
      const sessions = instances.get(instance) ?? new TerminalSessions(openTerminal);
      instances.set(instance, sessions);
      return sessions;
    };
    server.registerTool(
      'terminal',
      {
        description:
          'Persistent terminals on your machine, for ssh, listeners and other interactive or long-running programs. Returns the output since your last read, or else the screen.',
        inputSchema: z.strictObject({ ...terminalInput, ...where }),
      },
      (input, context) =>
        answer(context, (call) =>
          sessionsOf(context).act(input, { ...call, clone: cloneIn(input) }),
        ),
    );
  }

  if (verifyGoal) {
    server.registerTool(
      'verify_goal',
      {
        description:
          'Submits a value for one goal of your task. Only the first 8 distinct values for each goal are checked.',
        inputSchema: goalInput,
      },
      ({ goal_id, value }, context) =>
        answer(context, async () => (await verifyGoal(goal_id, value)).message),
    );
  }

  if (calls.answersEarly) {
    server.registerTool(
      'wait',
      {
        description: 'Gets the result of a call that answered "not finished yet", or cancels it.',
        inputSchema: waitInput,
      },
      ({ id, cancel }, context) =>
        reply(context, async (listener) => (cancel ? calls.cancel(id) : calls.wait(id, listener))),
    );
  }
  return server;
}
