import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { HelperPrograms } from './helper-programs.ts';
import { perlScript } from './helper-script.ts';

async function open() {
  const [perl, ...args] = await perlScript('programs');
  const child = spawn(perl, args);
  onTestFinished(() => void child.kill());
  const programs = await HelperPrograms.open(async (onOutput) => {
    child.stdout.on('data', (bytes) => onOutput('stdout', bytes));
    return { stdin: child.stdin.on('error', () => {}), ended: once(child, 'exit').then(() => {}) };
  });
  const start = (...argv: string[]) => {
    const said = { stdout: '', stderr: '' };
    const program = programs.start(argv, (name, bytes) => {
      said[name] += bytes.toString('latin1');
    });
    return { ...program, said, whole: program.ended.then(() => said) };
  };
  return { child, start };
}

const onLinux = test.skipIf(process.platform !== 'linux');
const digest = (text: string) => createHash('sha256').update(text).digest('hex');

onLinux('programs that flood side by side each keep their own bytes, in order', async () => {
  const { start } = await open();
  // More than a byte's worth of kinds.
  for (let earlier = 0; earlier < 70; earlier++) await start('true').ended;
  const floods = [1, 2, 3].map((first) => start('seq', String(first), '3', '600000'));
  for (const [place, { whole }] of floods.entries()) {
    const lines = Array.from({ length: 200_000 }, (_, step) => `${place + 1 + 3 * step}\n`);
    expect(digest((await whole).stdout)).toBe(digest(lines.join('')));
  }
});

onLinux('a program gets its words, its input and its signals', async () => {
  const { start } = await open();
  const script = 'read -r line; printf "[%s]" "$line" "$@"; echo waiting >&2; exec sleep 600';
  const shell = start('sh', '-c', script, 'sh', 'two words\n', '');
  shell.stdin.write('typed\n');
  await expect.poll(() => shell.said.stderr).toBe('waiting\n');
  shell.signal('TERM');
  expect((await shell.whole).stdout).toBe('[typed][two words\n][]');
  shell.stdin.write('too late\n');
  expect((await start('no-such-program').whole).stderr).toMatch(/^no-such-program: No such file/);
});

onLinux('all end with their helper, even one that is started afterwards', async () => {
  const { child, start } = await open();
  const waiting = start('cat');
  child.stdin.end();
  await waiting.ended;
  expect(await start('echo', 'late').whole).toEqual({ stdout: '', stderr: '' });
});
