import { appendFileSync, writeFileSync } from 'node:fs';
import type { Command } from '@commander-js/extra-typings';
import { errnoOf, StudioError } from '../../../core/base/errors.ts';
import { refuseClone } from '../../../core/engagement/clones/as-run.ts';
import { type CastWriter, startCast } from '../../../core/format/cast.ts';
import { refuseEvaluated } from '../../../core/runtime/find-run.ts';
import { progress } from '../../output/print.ts';
import { withRun } from '../../runs/attach.ts';
import { converse, terminalSize } from '../converse.ts';
import { resumeAtStart } from '../launcher.ts';

function openCast(path: string): CastWriter {
  try {
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    const cause = errnoOf(error) === 'EEXIST' ? 'it exists already' : errnoOf(error);
    throw new StudioError(
      'cast-not-writable',
      `${path} cannot be written: ${cause}.`,
      'Name a new file in a folder that exists.',
    );
  }
  return startCast(terminalSize(), (line) => appendFileSync(path, line));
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
      await resumeAtStart();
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
      });
    });
}
