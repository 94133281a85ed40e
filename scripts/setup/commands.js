// Plain JavaScript with no dependencies: this folder runs on a bare Node 20, before any install.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** @param {string} text */
export function say(text) {
  process.stderr.write(`${text}\n`);
}

/** @param {string} text @returns {never} */
export function giveUp(text) {
  say(text);
  process.exit(1);
}

/** @param {string} name */
export function hasProgram(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  return folders.some(
    (folder) => existsSync(join(folder, name)) || existsSync(join(folder, `${name}.exe`)),
  );
}

/** The Node 24 that the project installs, or this one where there is none for the platform. */
export function projectNode() {
  const installed = [
    'linux-x64/bin/node',
    'linux-arm64/bin/node',
    'bin-darwin-arm64/bin/node',
    'win-x64/bin/node.exe',
  ]
    .map((path) => join(root, 'node_modules', `node-${path}`))
    .find((path) => existsSync(path));
  if (installed) return installed;
  if (Number.parseInt(process.versions.node, 10) >= 24) return process.execPath;
  return giveUp(
    `Building needs Node 24, which npm has no package of for ${process.platform}-${process.arch}. Install it, and try again.`,
  );
}

/** Runs a set-up step with its output on stderr, since stdout is for results. @param {string[]} argv */
export function step([program = '', ...args]) {
  const shell = process.platform === 'win32' && program === 'npm';
  return spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2], shell }).status === 0;
}

/** @param {string[]} argv @param {import('node:child_process').SpawnOptions} [options] @returns {Promise<number>} */
export async function run([program = '', ...args], options = {}) {
  const child = spawn(program, args, { cwd: root, stdio: 'inherit', ...options });
  // Ctrl-C reaches the child too, and it may have a record to seal before either of us leaves.
  const stay = () => {};
  const pass = () => child.kill('SIGTERM');
  process.on('SIGINT', stay).on('SIGTERM', pass);
  const [status] = await once(child, 'exit');
  process.off('SIGINT', stay).off('SIGTERM', pass);
  return status ?? 1;
}

/** The command line of a built verb. @param {string[]} args */
export function studio(...args) {
  return [projectNode(), join(root, 'bin', 'range-studio.js'), ...args];
}
