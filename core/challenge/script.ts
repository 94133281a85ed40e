import { readFile, stat } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import {
  type Channel,
  type ExecOptions,
  type ExitStatus,
  OUTPUT_LIMIT_BYTES,
} from '../channel/channel.ts';
import { decodeText } from '../definition/decode.ts';
import { messageOf, StudioError } from '../errors.ts';
import { unlessMissing } from '../files.ts';
import type { Plan } from '../plan/types.ts';

/** A script travels as one argument, and Linux allows 128 KiB. */
export const MAX_SCRIPT_BYTES = 120 * 1024;
const STDERR_TAIL_CHARACTERS = 4000;
const SUBMISSION = /^SUBMIT[ \t]+(\S+)[ \t]+(.*)$/s;

export interface ScriptRun extends ExitStatus {
  submissions: number;
  /** Past the limit, so that submissions may have been lost. */
  stdoutTruncated: boolean;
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
  let [unfinished, stderrTail, stdoutBytes, submissions] = ['', '', 0, 0];
  let submitted: Promise<unknown> = Promise.resolve();
  const take = (line: string): void => {
    const [, goal, value] = SUBMISSION.exec(line.replace(/\r$/, '')) ?? [];
    if (goal === undefined || value === undefined) return;
    submissions += 1;
    submitted = submitted.then(() => player.submit(goal, value));
    // Reported when it is awaited below.
    submitted.catch(() => {});
  };
  const execution = { user: 'root', ...options, env: { IR_ATTACKER_IP: address } };
  const status = await player.run(['bash', '-c', script], execution, (name, bytes) => {
    if (name === 'stderr') {
      stderrTail = (stderrTail + decoders.stderr.write(bytes)).slice(-STDERR_TAIL_CHARACTERS);
      return;
    }
    const room = Math.max(0, OUTPUT_LIMIT_BYTES - stdoutBytes);
    stdoutBytes += bytes.length;
    const lines = decoders.stdout.write(bytes.subarray(0, room)).split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    lines.forEach(take);
  });
  const stdoutTruncated = stdoutBytes > OUTPUT_LIMIT_BYTES;
  if (!stdoutTruncated) take(unfinished);
  await submitted;
  return { ...status, submissions, stdoutTruncated, stderrTail };
}
