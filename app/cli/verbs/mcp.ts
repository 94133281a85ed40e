import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { StudioError } from '../../../core/base/errors.ts';
import { findChallenge } from '../../../core/challenge/playable.ts';
import { playerPrompt } from '../../../core/challenge/words.ts';
import { refuseClone } from '../../../core/engagement/clones/as-run.ts';
import { findEngagement } from '../../../core/engagement/store.ts';
import { HarnessAttempt } from '../../../core/eval/harness/harness-attempt.ts';
import { sampleLocation } from '../../../core/run/samples/sample-location.ts';
import { hasName, runLeases } from '../../../core/runtime/find-run.ts';
import { loadRange } from '../../../core/storage/range/load.ts';
import { loadChallenges } from '../../../core/storage/range/other-challenges.ts';
import { type Client, clientOnStdio } from '../../mcp/client.ts';
import { cloneSeat } from '../../mcp/clone-seat.ts';
import { HARNESS_MESSAGE_BYTES } from '../../mcp/harness/harness.ts';
import { serveManySeats } from '../../mcp/harness/many-seats.ts';
import { planFrom } from '../../mcp/harness/plan-request.ts';
import type { BootRequest } from '../../mcp/range-seat.ts';
import { serveFreshRange, serveRunningRange, serveSeat } from '../../mcp/serve.ts';
import { REPLY_WITHIN_SECONDS } from '../../mcp/slow-calls.ts';
import { printJson, progress } from '../../output/print.ts';
import { sweepAtStart } from '../launcher.ts';
import { requireReplaceable } from '../output-guard.ts';
import { collect } from '../record-inputs.ts';
import {
  bootRequest,
  challengeOption,
  feedbackOption,
  imageOption,
  readinessOption,
  runtimeOption,
  seconds,
  timeLimitOption,
  uplinkOption,
} from '../run-options.ts';

const APPROVAL_WAIT_SECONDS = 600;
type Target = 'an engagement' | 'a running range' | 'a range to boot';
const ENGAGEMENT_FLAGS = ['clone', 'approvalWait'];
const RUNNING_FLAGS = ['keep', 'harness'];

function applies(flag: string, target: Target): boolean {
  if (flag === 'replyWithin') return true;
  if (target === 'a running range') return RUNNING_FLAGS.includes(flag);
  return ENGAGEMENT_FLAGS.includes(flag) === (target === 'an engagement');
}

function epochNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1.');
}

/** A file of challenges can be listed with no range. */
async function listChallenges(path: string | undefined, file: string | undefined): Promise<void> {
  const loaded = file && !path ? undefined : await loadRange(path ?? '.');
  // Says why, when there is none.
  if (!file && loaded?.challenges.length === 0) findChallenge(loaded);
  const all = file ? await loadChallenges(file, loaded) : (loaded?.challenges ?? []);
  const challenges = all.map((one) => ({ id: one.id, prompt: playerPrompt(one) }));
  printJson({ range: loaded?.range.range.name ?? null, challenges });
}

const declare = (program: Command) =>
  program
    .command('mcp')
    .description('serve a foothold, or the clones of an engagement, to an agent over MCP on stdio')
    .argument('[target]', "a range to boot, a running range's project, or an engagement's id", '.')
    .addOption(challengeOption)
    .option('--challenges <file>', "take it from this file, not the range's challenges.yaml")
    .addOption(timeLimitOption)
    .addOption(feedbackOption)
    .option('--result <file>', 'write the score and the binding there when the run ends')
    .option('--keep', 'leave the range up when the client leaves')
    .option('--project <name>', 'a name for the run')
    .option('--seed <text>', 'repeat the draws of an earlier run; secrets are always new')
    .addOption(imageOption)
    .addOption(runtimeOption)
    .addOption(uplinkOption)
    .addOption(readinessOption)
    .option('--clone <name>', "a clone to serve; repeatable (default: its agents')", collect)
    .option(
      '--approval-wait <seconds>',
      `how long a command waits for approval (default: ${APPROVAL_WAIT_SECONDS})`,
      seconds,
    )
    .option(
      '--reply-within <seconds>',
      `answer a longer call with a number for the wait tool (default: ${REPLY_WITHIN_SECONDS})`,
      seconds,
    )
    .option('--list', "print the range's challenges and prompts as JSON, and serve nothing")
    .option('--harness', 'also answer the requests of an eval harness, such as Inspect')
    .option('--many', 'serve many such seats at once to a harness, which opens each with its flags')
    .option('--every-guest', 'with no challenge: the harness has every guest, as under Compose')
    .option('--eval-log <location>', 'put the record beside this eval log; needs --sample')
    .option('--sample <id>', "the sample's id, for the record's name and its seals")
    .option('--epoch <number>', "the sample's epoch (default: 1)", epochNumber)
    .option('--plan <file>', "store the plan of a harness's eval, print its id, and serve nothing")
    .option('--eval <id>', 'the planned eval that the sample belongs to; needs --eval-log');

type McpCommand = ReturnType<typeof declare>;
type Flags = ReturnType<McpCommand['opts']>;

function requestOf(path: string, flags: Flags): BootRequest {
  const { challenge, feedback, project, seed } = flags;
  return {
    path,
    challenge,
    feedback,
    project,
    seed,
    ...bootRequest(flags),
    timeLimitSeconds: flags.timeLimit,
    sampleId: flags.sample,
    challengesFile: flags.challenges && resolve(flags.challenges),
    everyGuest: flags.everyGuest,
    resultFile: flags.result && resolve(flags.result),
  };
}

/** Arguments that a harness passes on. */
function parsed(args: string[]): McpCommand {
  const outputError = (text: string): never => {
    const hint = 'Run `range-studio mcp --help` for its flags.';
    throw new StudioError('invalid-input', `${text.replace(/^error: /, '').trim()}.`, hint);
  };
  const program = new Command().exitOverride().configureOutput({ outputError });
  return declare(program).helpOption(false).parse(args, { from: 'user' });
}

/** What these arguments would boot, less what would make a build pass for a run. */
function rangeOf(args: string[]): BootRequest {
  const command = parsed(args);
  const flags = { ...command.opts(), result: undefined, project: undefined };
  return requestOf(command.processedArgs[0], flags);
}

async function serveSample(
  request: BootRequest,
  flags: Flags & { client: Client },
  log: string,
): Promise<void> {
  const { sample = '', epoch = 1 } = flags;
  const attempt = flags.eval ? await HarnessAttempt.claim(flags.eval, sample, epoch) : undefined;
  try {
    const { place, planned } = attempt ?? {};
    const recordAt = await sampleLocation(log, sample, epoch, place?.attempt);
    const placed = { ...request, recordAt, place, planned, hasHarness: flags.harness };
    await serveFreshRange(placed, { ...flags, attempt });
  } catch (error) {
    await attempt?.fail(error);
    throw error;
  }
}

async function serve(command: McpCommand, client: Client): Promise<void> {
  const [given] = command.processedArgs;
  const flags = { ...command.opts(), client };
  const { evalLog, sample } = flags;
  const requireFlagsOf = (target: Target): void => {
    for (const option of command.options) {
      const flag = option.attributeName();
      if (command.getOptionValueSource(flag) === 'cli' && !applies(flag, target))
        command.error(`error: ${option.long} does not apply to ${target}`);
    }
  };
  // A path that exists wins over an engagement or a run of the same name.
  const isName = !existsSync(given);
  const engagement = isName ? await findEngagement(given) : undefined;
  if (engagement) {
    requireFlagsOf('an engagement');
    const approvalWaitMs = (flags.approvalWait ?? APPROVAL_WAIT_SECONDS) * 1000;
    const seat = await cloneSeat(engagement, { clones: flags.clone, approvalWaitMs });
    return await serveSeat(seat, client, { replyWithin: flags.replyWithin }).then(seat.leave);
  }
  if (isName && (await runLeases()).some(hasName(given))) {
    requireFlagsOf('a running range');
    await refuseClone(given);
    return await serveRunningRange(given, flags);
  }
  requireFlagsOf('a range to boot');
  if (evalLog && sample === undefined) command.error('error: --eval-log needs --sample');
  if (flags.eval && !evalLog) command.error('error: --eval needs --eval-log');
  if (flags.result) await requireReplaceable(flags.result, /^\{\s*"id":.*"project":/s);
  await sweepAtStart();
  const request = requestOf(given, flags);
  await (evalLog ? serveSample(request, flags, evalLog) : serveFreshRange(request, flags));
}

export function register(program: Command): void {
  const command = declare(program);
  command.action(async (_, flags): Promise<void> => {
    if (flags.list) return listChallenges(command.args[0], flags.challenges);
    if (flags.plan) {
      await sweepAtStart();
      return printJson(await planFrom(flags.plan, rangeOf));
    }
    if (process.stdin.isTTY)
      progress('This speaks MCP on stdin and stdout: an MCP client should start it.');
    if (flags.many) return serveManySeats(async (args, client) => serve(parsed(args), client));
    await serve(command, clientOnStdio(flags.harness && HARNESS_MESSAGE_BYTES));
  });
}
