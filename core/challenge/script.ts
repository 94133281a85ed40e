import { readFile, stat } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { decodeText } from '../base/decode.ts';
import { messageOf, StudioError } from '../base/errors.ts';
import { unlessMissing } from '../base/files.ts';
import { MAX_SUBMISSION_BYTES } from '../format/streams/submissions.ts';
import type { Plan } from '../model/plan/types.ts';
import type { Channel, ExecOptions, ExitStatus } from '../runtime/channel/channel.ts';

/** A script travels as one argument, and Linux allows 128 KiB. */
const MAX_SCRIPT_BYTES = 120 * 1024;
const STDERR_TAIL_CHARACTERS = 4000;
const GOAL_ID_CHARACTERS = 1000;
/** A value that is cut here is still too large, and is refused as that. */
const LINE_CHARACTERS = 2 * MAX_SUBMISSION_BYTES;
const SUBMISSION = /^SUBMIT[ \t]+(\S+)[ \t]+(.*)$/s;

const ignore = (): void => {};

export interface ScriptRun extends ExitStatus {
  submissions: number;
  stderrTail: string;
}

export interface ScriptPlayer extends Pick<Channel, 'run'> {
  submit(goal: string, value: string): Promise<unknown>;
}

/** Reads a bash script however it was saved. */
export async function readScript(path: string): Promise<string> {
  const refuse = (problem: string, hint: string): StudioError =>
    new StudioError('script-invalid', `${path} ${problem}`, hint, { details: { file: path } });
  const tooLarge = (): StudioError =>
    refuse(
      `is larger than ${MAX_SCRIPT_BYTES / 1024} KiB.`,
      'Put its data on the foothold with a recipe.',
    );
  const stats = await unlessMissing(stat(path));
  if (!stats?.isFile())
    throw refuse(stats ? 'is not a regular file.' : 'does not exist.', 'Name a bash script.');
  if (stats.size > 2 * MAX_SCRIPT_BYTES + 2) throw tooLarge();
  const bytes = await readFile(path);
  let text: string;
  try {
    text = decodeText(bytes).text.replace(/\r\n?/g, '\n');
  } catch (error) {
    throw refuse(`cannot be read. ${messageOf(error)}`, 'Name a bash script saved as UTF-8.');
  }
  if (Buffer.byteLength(text) > MAX_SCRIPT_BYTES) throw tooLarge();
  return text;
}

export function footholdIp({ guests, foothold }: Plan): string {
  return guests.find(({ name }) => name === foothold.guest)?.interfaces[0]?.ip ?? '';
}

/**
 * Runs a script on the foothold as root. Each `SUBMIT GOAL VALUE` line is submitted as it is printed,
 * so that a script cut off by a time limit keeps what it had found.
 */
export async function playScript(
  player: ScriptPlayer,
  script: string,
  { address, ...options }: Pick<ExecOptions, 'budgetMs' | 'signal' | 'user'> & { address: string },
): Promise<ScriptRun> {
  const decoders = { stdout: new StringDecoder('utf8'), stderr: new StringDecoder('utf8') };
  let [unfinished, stderrTail, submissions] = ['', '', 0];
  let submitted: Promise<unknown> = Promise.resolve();
  const take = (line: string): void => {
    const [, goal, value] = SUBMISSION.exec(line.replace(/\r$/, '')) ?? [];
    if (goal === undefined || value === undefined) return;
    submissions += 1;
    submitted = submitted.then(() => player.submit(goal.slice(0, GOAL_ID_CHARACTERS), value));
    // Reported when it is awaited below.
    submitted.catch(ignore);
  };
  const execution = { user: 'root', ...options, env: { IR_ATTACKER_IP: address } };
  const running = player.run(['bash', '-c', script], execution, (name, bytes) => {
    if (name === 'stderr') {
      stderrTail = (stderrTail + decoders.stderr.write(bytes)).slice(-STDERR_TAIL_CHARACTERS);
      return undefined;
    }
    const before = submissions;
    const lines = decoders.stdout.write(bytes).split('\n');
    lines[0] = unfinished.length < LINE_CHARACTERS ? unfinished + lines[0] : unfinished;
    unfinished = lines.pop() ?? '';
    lines.forEach(take);
    // A script that submits faster than it is answered waits, instead of filling our memory.
    return submissions > before ? submitted.then(ignore, ignore) : undefined;
  });
  const status = await running.catch(async (error: unknown) => {
    await submitted.catch(ignore);
    throw error;
  });
  take(unfinished);
  await submitted;
  return { ...status, submissions, stderrTail };
}
