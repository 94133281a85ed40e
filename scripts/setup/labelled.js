import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { root, say } from './commands.js';

const LAST_LINES_MS = 5000;
const REPEATED_LINES = 120;

/** @type {Map<string, string[]>} */
const lastLines = new Map();

/** A runner ends with its failures, and a log that is cut keeps only its end. @param {string} label */
export function repeatLastLines(label) {
  for (const line of lastLines.get(label) ?? []) say(line);
}

/** The process and all below it. @param {number} top @returns {{ pid: number, command: string }[]} */
function processTree(top) {
  const { stdout } = spawnSync('ps', ['-A', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' });
  const rows = [...(stdout ?? '').matchAll(/^ *(\d+) +(\d+) +(.*)$/gm)];
  const tree = [{ pid: top, command: 'the suite' }];
  for (const { pid } of tree)
    for (const [, child, parent, command = ''] of rows)
      if (Number(parent) === pid) tree.push({ pid: Number(child), command });
  return tree;
}

/** @param {string} label @param {number} top @param {number} minutes */
function endSilent(label, top, minutes) {
  say(`${label} has printed nothing for ${minutes} minutes. Ending these:`);
  for (const { pid, command } of processTree(top)) {
    say(`  ${pid} ${command}`);
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It ended with its parent.
    }
  }
}

/**
 * Runs a program beside others, with `label` before each line that it prints. True if it succeeded.
 * A test's own timeout cannot end a blocked thread or a runner that never exits, so silence does.
 * @param {string} label @param {string[]} argv @returns {Promise<boolean>}
 */
export async function runLabelled(label, [program = '', ...args], silentMinutes = 20) {
  const child = spawn(program, args, { cwd: root, stdio: ['ignore', 'pipe', 'pipe'] });
  const silence = setTimeout(
    () => child.pid && endSilent(label, child.pid, silentMinutes),
    silentMinutes * 60_000,
  );
  /** @type {string[]} */
  const kept = [];
  lastLines.set(label, kept);
  for (const stream of [child.stdout, child.stderr]) {
    createInterface(stream).on('line', (line) => {
      silence.refresh();
      const labelled = `${label.padEnd(8)}| ${line}`;
      say(labelled);
      if (kept.push(labelled) > REPEATED_LINES) kept.shift();
    });
  }
  const pass = () => child.kill('SIGTERM');
  process.on('SIGTERM', pass);
  try {
    return (await once(child, 'exit'))[0] === 0;
  } catch (error) {
    say(`${label}: ${error instanceof Error ? error.message : error}`);
    return false;
  } finally {
    clearTimeout(silence);
    // A process that the suite left behind may hold its pipes open, and must not keep us.
    for (const stream of [child.stdout, child.stderr])
      setTimeout(() => stream.destroy(), LAST_LINES_MS).unref();
    process.off('SIGTERM', pass);
  }
}
