import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Command } from '@commander-js/extra-typings';
import { expect, onTestFinished, test } from 'vitest';
import { shippedPath } from '../../../core/base/installation.ts';
import { quote } from '../../../core/base/shell-text.ts';
import { CLI_SCRIPT } from '../../../core/base/testing/command-line.ts';
import { scratchWith } from '../../../core/base/testing/scratch.ts';
import { verbs } from '../verbs.ts';
import { suggest } from './suggest.ts';

const program = new Command('range-studio');
for (const { load } of verbs) (await load()).register(program);
const example = shippedPath('examples', 'dmz-pivot');

test.each([
  [['val'], ['validate'], 'none'],
  [['help', 'val'], ['validate'], 'none'],
  [['evidence', 've'], ['verify'], 'none'],
  [['evidence', 'verify', '--stri'], ['--strict'], 'none'],
  [['evidence', 'verify', ''], [], 'files'],
  [['validate', 'one', 'two', ''], [], 'files'],
  [['up', '--runtime', ''], ['container', 'vm'], 'none'],
  [['up', '--runtime', 'vm', ''], [], 'files'],
  [['import', 'compose.yaml', '-o', ''], [], 'folders'],
  [['init', '--template', 'two-'], ['two-segments', 'two-routers'], 'none'],
  [['reach', '--json', example, 'web', 'd'], ['db'], 'none'],
  [['reach', '/nowhere', ''], [], 'none'],
  [['exec', 'lab', 'web', '--', '--he'], [], 'none'],
  [['eval', 'show', ''], ['sweep'], 'files'],
  [['run', '--resume', 'sw'], ['sweep'], 'files'],
  [['completion', 's'], [], 'none'],
  [['nonsense', ''], [], 'none'],
])('after %j come %j, and %s', async (words, values, paths) => {
  await scratchWith({ 'state/evals/sweep/plan.json': '{}' });
  const found = await suggest(program, words);
  expect([found.candidates.map(([value]) => value), found.paths]).toEqual([values, paths]);
});

const SHELLS = {
  bash: ['bash --norc -i', 'eval "$(range-studio completion bash)"'],
  zsh: ['zsh -fi', 'autoload -U compinit; compinit -u -D; eval "$(range-studio completion zsh)"'],
  fish: ['fish --no-config -i', 'range-studio completion fish | source'],
};

test.each(Object.keys(SHELLS))('Tab completes a verb, a flag and a path in %s', async (name) => {
  const [shell, setUp] = SHELLS[name];
  const main = [process.execPath, CLI_SCRIPT].map(quote).join(' ');
  const cwd = await scratchWith({
    'bin/range-studio': `#!/bin/sh\n[ "$1" = completion ] && exec ${main} "$@"\nprintf '%s|' "$@" >> typed\n`,
    'my lab/range.yaml': '',
  });
  const PATH = `${join(cwd, 'bin')}:${process.env.PATH}`;
  // `script` gives the shell a terminal.
  const terminal = spawn('script', ['-qec', shell, '/dev/null'], {
    cwd,
    env: { PATH, HOME: cwd, TERM: 'vt100', SHELL: '/bin/sh' },
  });
  onTestFinished(() => terminal.kill('SIGKILL'));
  let screen = '';
  terminal.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  terminal.stdin.write(`${setUp}; echo set''up\n`);
  await expect.poll(() => screen, { timeout: 60_000 }).toContain('setup');
  terminal.stdin.write('range-studio valid\t--js\tmy\tr\t\nexit\n');
  await once(terminal, 'exit');
  expect(await readFile(join(cwd, 'typed'), 'utf8'), screen).toBe(
    'validate|--json|my lab/range.yaml|',
  );
});
