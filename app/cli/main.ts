/**
 * The command line. `verbs.ts` lists the verbs, and only the one that is asked for is loaded. Each
 * file in `verbs/` reads its arguments, calls `core`, and prints the answer as text or JSON.
 */

import { Command, CommanderError } from '@commander-js/extra-typings';
import { errnoOf } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { setting } from '../../core/base/settings.ts';
import manifest from '../../package.json' with { type: 'json' };
import { printable, printJson, progress } from '../output/print.ts';
import { closeConnections } from '../runs/connections.ts';
import { USUAL_GUESSES, verbs } from './verbs.ts';

const USAGE_ERROR = 2;
const VERSION_FLAGS = ['-V', '--version'];

async function run(args: string[]): Promise<void> {
  const program = new Command('range-studio')
    .description(`${manifest.description}\nWith no verb, opens the studio.`)
    .version(manifest.version)
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  const [verb = 'open'] = args;
  if (verb === 'evidence' && args[1] === 'verify')
    (await import('../../core/analysis/review/verify-script.ts')).startVerifierAhead();
  if (verb === 'up') (await import('../runs/owner-process.ts')).startOwnerAhead();
  const meant = USUAL_GUESSES.get(verb);
  if (meant) program.error(`error: unknown command '${verb}'\n(Did you mean ${meant}?)`);
  // Completing a line needs the verb on that line, or every verb while there is none yet.
  const isCompleting = args.slice(0, 3).join(' ') === 'completion suggest --';
  const subject = isCompleting ? (args.length > 4 ? args[3] : '') : verb;
  const wanted = verbs.filter(({ name }) => name === subject || name === verb);
  const isKnown = VERSION_FLAGS.includes(verb) || wanted.some(({ name }) => name === subject);
  for (const { group, load } of isKnown ? wanted : verbs) {
    (await load()).register(program.commandsGroup(`${group}:`));
  }
  program.helpCommand(true);
  await program.parseAsync(args.length > 0 ? args : [verb], { from: 'user' });
}

function report(error: unknown, args: string[]): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : USAGE_ERROR;
  const failure = failureOf(error);
  const ownArgs = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  if (ownArgs.includes('--json')) printJson({ ok: false, ...failure });
  const { log_tail: tail, log_path: log } = failure.details ?? {};
  progress(printable(`error [${failure.code}]: ${failure.message}`));
  if (tail) progress(printable(tail.trimEnd().replace(/^/gm, '  | ')));
  if (log) progress(printable(`log: ${log}`));
  progress(printable(`hint: ${failure.hint}`));
  if (setting('DEBUG')) console.error(error);
  return 1;
}

// A reader such as `head` may close the pipe early; that is not a failure.
process.stdout.on('error', (error) => process.exit(errnoOf(error) === 'EPIPE' ? 0 : 1));

const args = process.argv.slice(2);
run(args)
  .finally(closeConnections)
  .catch((error: unknown) => {
    process.exitCode = report(error, args);
  });
