import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { root, say } from './commands.js';

/**
 * Runs a program beside others, with `label` before each line that it prints. True if it succeeded.
 * @param {string} label @param {string[]} argv @returns {Promise<boolean>}
 */
export async function runLabelled(label, [program = '', ...args]) {
  const child = spawn(program, args, { cwd: root, stdio: ['ignore', 'pipe', 'pipe'] });
  for (const stream of [child.stdout, child.stderr])
    createInterface(stream).on('line', (line) => say(`${label.padEnd(8)}| ${line}`));
  const pass = () => child.kill('SIGTERM');
  process.on('SIGTERM', pass);
  try {
    return (await once(child, 'exit'))[0] === 0;
  } catch (error) {
    say(`${label}: ${error instanceof Error ? error.message : error}`);
    return false;
  } finally {
    process.off('SIGTERM', pass);
  }
}
