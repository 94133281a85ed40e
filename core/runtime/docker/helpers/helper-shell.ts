import { randomBytes } from 'node:crypto';
import type Docker from 'dockerode';
import { StudioError } from '../../../base/errors.ts';
import { quote } from '../../../base/shell-text.ts';
import type { OnOutput } from '../engine/streams.ts';
import { type Helper, startHelper } from './helper-container.ts';

/** A helper whose program is `sh`. Feeding it scripts costs nothing; a Docker exec costs 55 ms. */
export interface HelperShell {
  /** Runs a script under `set -e` and returns its output. Scripts run one after another. */
  run(script: string): Promise<string>;
  /** Replaces the shell with one that this program starts, and that runs `last` at the end of its input. */
  restartUnder(program: string[], last: string): Promise<void>;
}

/** `opening` is run by the shell itself, before any script. */
export function openShell(container: Docker.Container, opening = ''): Promise<HelperShell> {
  return shellOf((onOutput) => startHelper(container, onOutput), opening);
}

export async function shellOf(
  start: (onOutput: OnOutput) => Promise<Helper> | Helper,
  opening = '',
): Promise<HelperShell> {
  const marker = randomBytes(8).toString('hex');
  const finished = new RegExp(`\n${marker} (\\d+)\n`);
  const waiting: ((result: { status: number; output: string }) => void)[] = [];
  let output = '';
  const helper = await start((_, bytes) => {
    output += bytes.toString();
    for (let match = finished.exec(output); match; match = finished.exec(output)) {
      waiting.shift()?.({ status: Number(match[1]), output: output.slice(0, match.index) });
      output = output.slice(match.index + match[0].length);
    }
  });
  const gone = helper.ended.then(() => ({ status: -1, output: `${output}\nThe helper stopped.` }));

  const report = `printf '\\n${marker} %s\\n' $?`;
  /** A shell reads ahead, so what is sent while it is being replaced would be lost. */
  let restarted: Promise<unknown> = Promise.resolve();
  helper.stdin.write(`${opening}\n`);

  async function send(text: string): Promise<string> {
    const done = Promise.withResolvers<{ status: number; output: string }>();
    waiting.push(done.resolve);
    helper.stdin.write(`${text}\n`);
    const result = await Promise.race([done.promise, gone]);
    if (result.status === 0) return result.output;
    throw new StudioError(
      'wiring-failed',
      `The range's network could not be set up: ${result.output.trim().split('\n')[0]}`,
      'Run `range-studio doctor` to check the engine and its kernel.',
      { details: { log_tail: result.output.slice(-2000) } },
    );
  }

  return {
    run: (script) => restarted.then(() => send(`(set -e\n${script}\n) </dev/null 2>&1; ${report}`)),
    async restartUnder(program, last) {
      const argv = [...program, 'sh', '-c', `${report}; sh; ${last}`];
      restarted = restarted.then(() => send(`exec ${argv.map(quote).join(' ')}`));
      await restarted;
    },
  };
}
