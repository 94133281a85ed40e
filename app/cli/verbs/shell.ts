import { appendFileSync, writeFileSync } from 'node:fs';
import type { Command } from '@commander-js/extra-typings';
import { errnoOf, StudioError } from '../../../core/base/errors.ts';
import { refuseClone } from '../../../core/engagement/clones/as-run.ts';
import type { OwnerCalls } from '../../../core/runtime/attached-run.ts';
import type { TerminalSize } from '../../../core/runtime/channel/channel.ts';
import { findLiveRun } from '../../../core/runtime/find-run.ts';
import { readRun } from '../../../core/runtime/run-store.ts';
import { progress } from '../../output/print.ts';
import { closeConnections, withRun } from '../../runs/attach.ts';

const DETACH_KEY = '\x1d';
const END_OF_INPUT = '\x04';

type CastWriter = (code: 'o' | 'r', data: string) => void;

export function terminalSize(): TerminalSize {
  return {
    cols: Math.min(process.stdout.columns || 80, 1000),
    rows: Math.min(process.stdout.rows || 24, 1000),
  };
}

function openCast(path: string): CastWriter {
  const started = Date.now();
  const { cols: width, rows: height } = terminalSize();
  try {
    const header = { version: 2, width, height, timestamp: Math.floor(started / 1000) };
    writeFileSync(path, `${JSON.stringify(header)}\n`, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    const cause = errnoOf(error) === 'EEXIST' ? 'it exists already' : errnoOf(error);
    throw new StudioError(
      'cast-not-writable',
      `${path} cannot be written: ${cause}.`,
      'Name a new file in a folder that exists.',
    );
  }
  return (code, data) =>
    appendFileSync(path, `${JSON.stringify([(Date.now() - started) / 1000, code, data])}\n`);
}

export async function converse(
  { terminal }: OwnerCalls,
  session: string,
  cast: CastWriter | undefined,
): Promise<void> {
  const { stdin, stdout } = process;
  // When the range goes down, the output ends and tells us; these calls need not.
  const ignore = (): void => {};
  const type = (text: string): void => void terminal.write({ session, text }).catch(ignore);
  const hangUp = (): void => void terminal.close({ session }).catch(ignore);
  if (stdin.isTTY) stdin.setRawMode(true);
  stdin
    .setEncoding('utf8')
    .on('data', (text: string) => (text.includes(DETACH_KEY) ? hangUp() : type(text)));
  stdin.once('end', () => type(`\nexit\n${END_OF_INPUT}`));
  process.once('SIGHUP', hangUp).once('SIGTERM', hangUp);
  stdout.on('resize', () => {
    const size = terminalSize();
    cast?.('r', `${size.cols}x${size.rows}`);
    terminal.resize({ session, ...size }).catch(ignore);
  });
  try {
    for await (const text of await terminal.output({ session })) {
      stdout.write(text);
      cast?.('o', text);
    }
  } finally {
    if (stdin.isTTY) stdin.setRawMode(false);
    stdin.destroy();
  }
}

async function refuseEvaluated(project: string): Promise<void> {
  const challenge = (await readRun((await findLiveRun(project)).id))?.challenge;
  if (challenge === undefined) return;
  throw new StudioError(
    'range-under-evaluation',
    `The challenge "${challenge}" is being played in ${project}, and a shell would pass for its player's.`,
    'Add --player if you are that player, or look around with `range-studio exec`, which is recorded as the oracle.',
  );
}

export function register(program: Command): void {
  program
    .command('shell')
    .description('open a recorded shell in a guest; Ctrl-] leaves it')
    .argument('<project>', "a name from `range-studio ps`, or the range's name or folder")
    .argument('[guest]', 'omitted, the foothold')
    .option('--session <name>', "the session's name in the record", 'operator')
    .option('--user <name>', 'who it runs as (default: agent on the foothold, else root)')
    .option('--cast <file>', 'also save it as an asciicast')
    .option('--player', 'be the player of the challenge that is being played')
    .action(async (project, guest, { cast, player, session: wanted, user }) => {
      await refuseClone(project);
      if (!player) await refuseEvaluated(project);
      await withRun(project, async (owner) => {
        const opening = { session: wanted, user, guest, ...terminalSize() };
        const { session } = await owner.terminal.open(opening);
        try {
          const castWriter = cast ? openCast(cast) : undefined;
          progress(`This session is recorded as "${session}". Ctrl-] leaves it.`);
          await converse(owner, session, castWriter);
        } finally {
          await owner.terminal.close({ session }).catch(() => {});
        }
      }).finally(closeConnections);
    });
}
