/**
 * Requests for the program that runs an eval. They are not tools, so no model is offered them,
 * and a server without `--harness` does not have them at all.
 */

import type { McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import {
  fieldsOf,
  MAX_PART_BYTES,
  parseLogJson,
} from '../../../core/analysis/review/eval-log/log-json.ts';
import { StudioError, toFailure } from '../../../core/base/errors.ts';
import { readAtMost } from '../../../core/base/files.ts';
import { replyTo } from '../../../core/challenge/words.ts';
import { accountLines } from '../../../core/eval/harness/account.ts';
import { counts } from '../../../core/format/eval/stored.ts';
import type { ScoreResult } from '../../../core/format/streams/challenge.ts';
import type { Player } from '../../../core/run/samples/player.ts';
import type { GuestAccess } from '../../../core/runtime/attached-run.ts';
import { findLiveRun } from '../../../core/runtime/find-run.ts';
import { readRun } from '../../../core/runtime/run-store.ts';
import { excerpt } from '../../output/excerpt.ts';
import { printable } from '../../output/print.ts';
import { withRun } from '../../runs/attach.ts';
import { guestAccess, rangeOracle } from '../../runs/oracle.ts';
import type { RangeSeat } from '../range-seat.ts';
import { exec, execParams, type Place, readParams, writeParams } from './guest-requests.ts';

/** Of one request. A file travels in one, as base64. */
export const HARNESS_MESSAGE_BYTES = 160 * 2 ** 20;

const ERRNOS: [RegExp, string][] = [
  [/no such file|nonexistent directory|not a directory/i, 'ENOENT'],
  [/permission denied|not permitted|read-only/i, 'EACCES'],
  [/is a directory/i, 'EISDIR'],
  [/took more than/, 'ETIMEDOUT'],
  [/./, 'EIO'],
];

const nothing = z.object({});
const submission = z.object({ goal_id: z.string(), value: z.string(), feedback: z.boolean() });

/** Only a failed start comes with its log: any later refusal may be shown to a model. */
function refusalOf(error: unknown, request: string): object {
  const { code, message, hint, details } = toFailure(error);
  if (request === 'start')
    return { code, message, hint, log_tail: printable(details?.log_tail ?? '') };
  const cause = code.startsWith('guest-file-') ? (message.split(': ').at(-1) ?? '') : '';
  return { code, message, hint, errno: ERRNOS.find(([pattern]) => pattern.test(cause))?.[1] };
}

function explain({ validity, goals }: ScoreResult): string {
  const lines = Object.entries(goals).map(
    ([id, { credit, reason }]) => `${id}: ${credit} (${reason})`,
  );
  return [`The run is ${validity}.`, ...lines].join('\n');
}

export function addHarness(server: McpServer, seat: RangeSeat): void {
  function serve<Params extends z.ZodType>(
    name: string,
    params: Params,
    work: (player: Player, params: z.output<Params>, signal: AbortSignal) => Promise<object>,
  ): void {
    server.server.setRequestHandler(`harness/${name}`, { params }, async (given, { mcpReq }) => {
      try {
        return { ...(await work(await seat.player, given as z.output<Params>, mcpReq.signal)) };
      } catch (error) {
        return { refusal: refusalOf(error, name) };
      }
    });
  }

  // It must not wait for the range: the log is to name an attempt that never came up, too.
  server.server.setRequestHandler('harness/place', { params: nothing }, async () => ({
    place: (await seat.attempt?.loggedPlace()) ?? null,
  }));

  serve('start', nothing, async ({ id, project }) => ({
    id,
    project,
    challenge: (await readRun(id))?.challenge ?? null,
    warnings: seat.warnings,
  }));

  let attached: Promise<unknown> | undefined;
  async function accessTo(player: Player, { guest, oracle }: Place): Promise<GuestAccess> {
    if (!oracle) return player.on(guest);
    // Attaching is what tells the record, and whoever watches, that the oracle is in use.
    attached ??= rangeOracle(player.id);
    await attached;
    return guestAccess(await findLiveRun(player.id), { guest: guest ?? '' });
  }
  serve('exec', execParams, async (player, given, signal) =>
    exec(await accessTo(player, given), given, signal),
  );
  serve('read', readParams, async (player, given, signal) => {
    const options = { user: given.user, maxBytes: given.max_bytes, signal };
    const content = await (await accessTo(player, given)).readFile(given.path, options);
    return { content: content.toString('base64') };
  });
  serve('write', writeParams, async (player, given, signal) => {
    const { path, content, user, mode } = given;
    await (await accessTo(player, given)).writeFile(path, content, { user, mode, signal });
    return {};
  });

  serve('submit', submission, async (player, { goal_id, value, feedback }) => {
    const reply = await player.verifyGoal(goal_id, value);
    const { message } = feedback ? reply : replyTo(goal_id, reply.outcome, { goals: [], feedback });
    return { message: excerpt(message) };
  });

  serve('progress', nothing, async ({ id }) => ({
    value: await withRun(id, (owner) => owner.progress()),
  }));

  serve('score', nothing, async (player) => {
    const result = await player.score();
    const { ended_by } = (await readRun(player.id)) ?? {};
    const value = counts({ validity: result.validity, ended_by }) ? result.score : null;
    const explanation = `${ended_by === 'stopped' ? 'The run was stopped.\n' : ''}${explain(result)}`;
    return { value, explanation, result };
  });

  // In a file, since a sample's images may be more than one request can carry.
  serve('account', z.object({ file: z.string() }), async ({ id }, { file }) => {
    const bytes = await readAtMost(file, MAX_PART_BYTES);
    if (!bytes) {
      const message = `The sample's messages are over ${MAX_PART_BYTES} bytes.`;
      throw new StudioError('file-too-large', message, 'Log it with --no-log-images.');
    }
    for (const lines of accountLines(fieldsOf(parseLogJson(bytes.toString())))) {
      seat.attempt?.see(lines);
      await withRun(id, (owner) => owner.harnessAccount(lines));
    }
    return {};
  });

  serve('finish', nothing, (player) => player.finish());

  serve('keep', nothing, () => seat.keep().then(() => ({})));
}
