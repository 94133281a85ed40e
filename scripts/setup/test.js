import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { giveUp, hasProgram, projectNode, root, run, say, studio } from './commands.js';
import { install, missingForElectron, missingForRanges, missingForTests } from './system.js';
import { installTestTools } from './test-tools.js';

const IMAGES = ['tools', 'debian', 'attack', 'debian-server'];

/** @param {string[]} args */
function tool(...args) {
  return [projectNode(), ...args];
}

/** Where Electron's own release cannot be downloaded, the reference material may hold a runtime. */
function borrowElectron() {
  const lender = join(root, '..', 'shared', 'tools', 'electron-runtime');
  const isInstalled = existsSync(join(root, 'node_modules', 'electron', 'dist'));
  if (process.env.ELECTRON_OVERRIDE_DIST_PATH || isInstalled || !existsSync(lender)) return;
  const { status, stdout } = spawnSync('bash', [lender], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 2],
  });
  if (status !== 0) giveUp('The Electron test runtime could not be unpacked.');
  process.env.ELECTRON_OVERRIDE_DIST_PATH = stdout.trim();
}

function engineIsRunning() {
  const [node = '', ...args] = studio('engine', 'status', '--json');
  return JSON.parse(spawnSync(node, args, { encoding: 'utf8' }).stdout).state === 'ready';
}

/** Runs the named suites, or all three. Each runs even when an earlier one failed. @param {string[]} wanted */
export async function test(wanted) {
  const vitest = join('node_modules', 'vitest', 'vitest.mjs');
  const display =
    process.platform === 'linux'
      ? ['xvfb-run', '--auto-servernum', '--server-args=-screen 0 1600x1000x24']
      : [];
  /** @type {Record<string, string[]>} */
  const suites = {
    unit: tool(vitest, 'run', '--project', 'unit'),
    engine: tool(vitest, 'run', '--project', 'engine'),
    e2e: [...display, ...tool(join('node_modules', '@playwright', 'test', 'cli.js'), 'test')],
  };
  const names = wanted.length > 0 ? wanted : Object.keys(suites);
  if (names.some((name) => !suites[name]))
    giveUp(`Name any of the suites: ${Object.keys(suites).join(', ')}.`);
  if (
    !(await install(
      [...missingForRanges(), ...missingForElectron(), ...missingForTests()],
      'Testing',
    ))
  )
    return 1;
  if (names.some((name) => name !== 'e2e') && !installTestTools()) return 1;

  process.env.PATH = `${dirname(projectNode())}${delimiter}${process.env.PATH}`;
  // No test range gets a way out, and no test asks an image registry for anything.
  process.env.RANGE_STUDIO_UPLINK_NETWORK = 'none';
  process.env.AWS_EC2_METADATA_DISABLED = 'true';
  if (hasProgram('mmdebstrap')) process.env.RANGE_STUDIO_NEVER_PULL = '1';
  const needsEngine = names.some((name) => name !== 'unit');
  const startsEngine = needsEngine && !engineIsRunning();
  if (names.includes('e2e')) borrowElectron();
  const failed = [];
  try {
    if (needsEngine && (await run(studio('images', 'pull', ...IMAGES))) !== 0) return 1;
    for (const name of names) if ((await run(suites[name] ?? [])) !== 0) failed.push(name);
  } finally {
    if (startsEngine) await run(studio('engine', 'stop'));
  }
  say(failed.length > 0 ? `Failed: ${failed.join(', ')}.` : `Passed: ${names.join(', ')}.`);
  return failed.length > 0 ? 1 : 0;
}
