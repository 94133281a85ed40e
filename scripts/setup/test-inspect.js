/** Lints, type-checks and tests integrations/inspect. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { projectNode, root, run, studio } from './commands.js';
import { inVenv, PACKAGE, setUpPython, VENV } from './inspect-python.js';
import { setUpProject } from './project.js';

if (!process.env.RANGE_STUDIO_BIN) setUpProject();
setUpPython();
const home = mkdtempSync(join(tmpdir(), 'range-studio-inspect-'));
const env = {
  RANGE_STUDIO_BIN: studio()[1],
  ...process.env,
  PATH: `${dirname(projectNode())}${delimiter}${process.env.PATH}`,
  RANGE_STUDIO_UPLINK_NETWORK: 'none',
  AWS_EC2_METADATA_DISABLED: 'true',
};
const { RANGE_STUDIO_BIN: bin = '' } = env;
/** @param {string[]} argv @param {NodeJS.ProcessEnv} [more] */
const passes = async (argv, more) =>
  (await run(argv, { cwd: PACKAGE, env: { ...env, ...more } })) === 0;

const results = [
  await passes([inVenv('ruff'), 'check', '--no-cache']),
  await passes([inVenv('ruff'), 'format', '--no-cache', '--check']),
  await passes([inVenv('mypy'), '--cache-dir', join(VENV, 'mypy-cache')]),
  // In the usual home, so that a private engine never keeps its data in the one that we delete.
  (await passes([bin, 'images', 'pull', 'tools', 'debian', 'debian-server'])) &&
    (await passes([inVenv('python'), join('tests', 'run.py'), 'discover', '-v', '-s', 'tests'], {
      RANGE_STUDIO_HOME: home,
    })),
];
// The images that the tests built belong to this home, and nothing could find them once it is gone.
await passes([projectNode(), join(root, 'scripts', 'testing', 'remove-builds.ts')], {
  RANGE_STUDIO_HOME: home,
});
rmSync(home, { recursive: true, force: true });
process.exitCode = results.every(Boolean) ? 0 : 1;
