/**
 * Requests for the program that runs an eval. They are not tools, so no model is offered them,
 * and a server without `--harness` does not have them at all.
 */
import type { McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { findingsText, scanRecord } from '../../core/challenge/scan/scan.ts';
import type { ScoreResult } from '../../core/challenge/types.ts';
import { MAX_BUDGET_MS } from '../../core/channel/channel.ts';
import { StudioError, toFailure } from '../../core/errors.ts';
import { readRun } from '../../core/runtime/run-store.ts';
import type { Player } from '../player/player.ts';
import type { RangeSeat } from './range-seat.ts';

/** Of one request. A file travels in one, as base64. */
export const HARNESS_MESSAGE_BYTES = 160 * 2 ** 20;

const ERRNOS: [RegExp, string][] = [
  [/no such file|nonexistent directory/i, 'ENOENT'],
  [/permission denied|not permitted|read-only/i, 'EACCES'],
  [/is a directory/i, 'EISDIR'],
  [/./, 'EIO'],
];

const nothing = z.object({});
const user = z.string().optional();
const bytes = z.string().transform((text) => Buffer.from(text, 'base64'));
const execParams = z.object({
  ...{ argv: z.array(z.string()).min(1), input: bytes.optional(), user },
  ...{ cwd: z.string().optional(), env: z.record(z.string(), z.string()).optional() },
  timeout: z
    .number()
    .positive()
    .max(MAX_BUDGET_MS / 1000)
    .optional(),
});

function refusalOf(error: unknown): object {
  const { code, message, hint } = toFailure(error);
  const cause = code.startsWith('guest-file-') ? (message.split(': ').at(-1) ?? '') : '';
  return { code, message, hint, errno: ERRNOS.find(([pattern]) => pattern.test(cause))?.[1] };
}

function explain({ validity, goals }: ScoreResult): string {
  const lines = Object.entries(goals).map(
    ([id, { credit, reason }]) => `${id}: ${credit} (${reason})`,
  );
  return [`The run is ${validity}.`, ...lines].join('\n');
}

export function addHarness(server: McpServer, { player, warnings }: RangeSeat): void {
  function serve<Params extends z.ZodType>(
    name: string,
    params: Params,
    work: (player: Player, params: z.output<Params>, signal: AbortSignal) => Promise<object>,
  ): void {
    server.server.setRequestHandler(`harness/${name}`, { params }, async (given, { mcpReq }) => {
      try {
        return { ...(await work(await player, given as z.output<Params>, mcpReq.signal)) };
      } catch (error) {
        return { refusal: refusalOf(error) };
      }
    });
  }

  serve('start', nothing, async ({ id, project }) => ({ id, project, warnings }));

  serve('exec', execParams, async (player, { argv, timeout, ...options }, signal) => {
    const budgetMs = timeout && Math.ceil(timeout * 1000);
    const done = await player.exec(argv, { ...options, budgetMs, signal });
    return {
      ...{ rc: done.rc, timed_out: done.timedOut },
      ...{ stdout: done.stdout.toString(), stderr: done.stderr.toString() },
      truncated: done.stdoutTruncated || done.stderrTruncated,
    };
  });

  serve('read', z.object({ path: z.string(), user }), async (player, { path, user }, signal) => ({
    content: (await player.readFile(path, { user, signal })).toString('base64'),
  }));

  serve(
    'write',
    z.object({ path: z.string(), content: bytes, user }),
    (player, { path, content, user }, signal) =>
      player.writeFile(path, content, { user, signal }).then(() => ({})),
  );

  serve('score', nothing, async (player) => {
    const result = await player.score();
    const wasStopped = (await readRun(player.id))?.ended_by === 'stopped';
    // A run that is not valid, or that somebody cut short, has no value to average, not a value of 0.
    const value = result.validity === 'valid' && !wasStopped ? result.score : null;
    const explanation = `${wasStopped ? 'The run was stopped.\n' : ''}${explain(result)}`;
    return { value, explanation, result };
  });

  serve('finish', nothing, (player) => player.finish());

  serve('scan', z.object({ last_message: z.string().optional() }), async (player, given) => {
    const { binding, failure } = await player.finish();
    if (!binding) {
      const message = `The run left no sealed record to scan. ${failure?.message ?? ''}`;
      throw new StudioError('record-not-found', message.trim(), 'Run the sample again.');
    }
    const findings = await scanRecord(binding.location, { lastMessage: given.last_message });
    return { findings, explanation: findingsText(findings) };
  });
}
