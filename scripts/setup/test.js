import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { giveUp, hasProgram, projectNode, root, run, say, studio } from './commands.js';
import { setUpPython } from './inspect-python.js';
import { repeatLastLines, runLabelled } from './labelled.js';
import { install, missingForElectron, missingForRanges, missingForTests } from './system.js';
import { installCluster, installTestTools } from './test-tools.js';

const IMAGES = ['tools', 'debian', 'attack', 'debian-server', 'run-owner'];
/**
 * What each suite waits for; the rest runs side by side. Engine tests add and remove network
 * devices, and Chromium fails its requests whenever one changes.
 * @type {Record<string, string[]>}
 */
const AFTER = {
  unit: ['tools'],
  engine: ['tools', 'images'],
  e2e: ['tools', 'images', 'unit', 'engine'],
  inspect: ['tools', 'images', 'unit'],
  slow: ['tools', 'images', 'e2e', 'inspect', 'unit', 'engine'],
  'slow-e2e': ['tools', 'images', 'e2e', 'inspect', 'unit', 'engine', 'slow'],
  cluster: ['tools', 'images', 'e2e', 'inspect', 'unit', 'engine', 'slow', 'slow-e2e'],
};
const USUAL = ['unit', 'engine', 'e2e', 'inspect'];
/** The journey in a browser. Electron runs the same, and other specs run each step in a browser. And what is tagged. */
const SLOW_E2E = 'chromium journey.spec.ts|@slow';

/** @returns {Record<string, string[]>} */
function suiteCommands() {
  const vitest = [projectNode(), join('node_modules', 'vitest', 'vitest.mjs'), 'run'];
  const playwright = [projectNode(), join('node_modules', '@playwright', 'test', 'cli.js'), 'test'];
  const display =
    process.platform === 'linux'
      ? ['xvfb-run', '--auto-servernum', '--server-args=-screen 0 1600x1000x24']
      : [];
  return {
    unit: [...vitest, '--project', 'unit', '--maxWorkers', '2'],
    engine: [...vitest, '--project', 'engine', '--maxWorkers', '3'],
    e2e: [...display, ...playwright, '--grep-invert', SLOW_E2E],
    inspect: [projectNode(), join('scripts', 'setup', 'test-inspect.js')],
    slow: [...display, ...vitest, '--project', 'slow', '--maxWorkers', '2'],
    'slow-e2e': [...display, ...playwright, '--grep', SLOW_E2E],
    cluster: [...vitest, '--project', 'cluster', '--reporter', 'verbose'],
  };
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

function setEnvironment() {
  process.env.PATH = `${dirname(projectNode())}${delimiter}${process.env.PATH}`;
  process.env.RANGE_STUDIO_TEST_BUILT = '1';
  process.env.NODE_COMPILE_CACHE = join(root, '.cache', 'node');
  // Where Python is told to keep no bytecode, it compiles all of Inspect or moto at every start.
  delete process.env.PYTHONDONTWRITEBYTECODE;
  process.env.PYTHONPYCACHEPREFIX = join(root, '.cache', 'python');
  // No test range gets a way out, and no test asks an image registry for anything.
  process.env.RANGE_STUDIO_UPLINK_NETWORK = 'none';
  process.env.AWS_EC2_METADATA_DISABLED = 'true';
  if (hasProgram('mmdebstrap')) process.env.RANGE_STUDIO_NEVER_PULL = '1';
}

/** Runs the named suites, or the usual four. Each runs even when another failed. @param {string[]} wanted */
export async function test(wanted) {
  const commands = suiteCommands();
  const all = Object.keys(commands);
  const names = wanted.length > 0 ? wanted : USUAL;
  if (names.some((name) => !commands[name])) giveUp(`Name any of the suites: ${all.join(', ')}.`);
  if (!(await install(missingForRanges(), 'Testing'))) return 1;
  setEnvironment();
  if (names.includes('cluster') && !(await installCluster())) return 1;
  if (names.includes('cluster') || names.includes('slow')) setUpPython();
  if (names.some((name) => name.endsWith('e2e') || name === 'slow')) borrowElectron();
  const needsEngine = names.some((name) => name !== 'unit');
  const startsEngine = needsEngine && !engineIsRunning();

  // Ctrl-C reaches the suites too. We stay to stop the engine, and start nothing more.
  let isInterrupted = false;
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => (isInterrupted = true));
  const installs = [
    install(
      [...missingForElectron(), ...missingForTests(names.some((name) => name.startsWith('slow')))],
      'Testing',
    ),
    installTestTools(),
  ];
  /** @type {Record<string, Promise<boolean>>} */
  const steps = {
    tools: Promise.all(installs).then((results) => results.every(Boolean)),
    ...(needsEngine && { images: runLabelled('images', studio('images', 'pull', ...IMAGES)) }),
  };
  /** @type {Set<string>} */
  const passed = new Set();
  /** False when the set-up failed. @param {string} name */
  async function runSuite(name) {
    const earlier = await Promise.all(AFTER[name]?.map((step) => steps[step] ?? true) ?? []);
    if (!earlier.every(Boolean) || isInterrupted) return false;
    const started = Date.now();
    const silentMinutes = name === 'slow' ? 120 : undefined;
    if (await runLabelled(name, commands[name] ?? [], silentMinutes)) passed.add(name);
    say(`The ${name} suite took ${Math.round((Date.now() - started) / 1000)} s.`);
    return true;
  }
  for (const name of all.filter((each) => names.includes(each))) steps[name] = runSuite(name);
  await Promise.all(Object.values(steps));
  if (startsEngine) await run(studio('engine', 'stop'));
  const failed = names.filter((name) => !passed.has(name));
  if (names.length > 1) for (const name of failed) repeatLastLines(name);
  say(failed.length > 0 ? `Failed: ${failed.join(', ')}.` : `Passed: ${names.join(', ')}.`);
  return failed.length > 0 ? 1 : 0;
}
