/** Lints, type-checks and tests integrations/inspect, in a Python environment under .cache/. */
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { giveUp, hasProgram, projectNode, root, run, say, step, studio } from './commands.js';
import { setUpProject } from './project.js';

const PACKAGE = join(root, 'integrations', 'inspect');
const VENV = join(root, '.cache', 'inspect-venv');
const INSTALLER = 'uv==0.13.15';
const TOOLS = ['inspect-ai==0.3.298', 'inspect-scout==0.7.1', 'types-pyyaml==6.0.12.20261229', 'mypy==2.5.0', 'ruff==0.17.8'];

/** @param {string} name */
const inVenv = (name) => join(VENV, 'bin', name);

function setUpPython() {
  const stamp = join(VENV, 'installed');
  const wanted = [root, ...TOOLS, readFileSync(join(PACKAGE, 'pyproject.toml'))].join('\n');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  if (!hasProgram('python3')) giveUp('The Inspect tests need python3, 3.11 or newer.');
  say('Installing Inspect AI, mypy and ruff into .cache/inspect-venv…');
  const python = inVenv('python');
  const isInstalled =
    step(['python3', '-m', 'venv', '--clear', VENV]) &&
    // pip takes minutes over Inspect's dependencies, and uv takes seconds.
    step([python, '-m', 'pip', 'install', '--quiet', INSTALLER]) &&
    step([inVenv('uv'), 'pip', 'install', '--quiet', '--python', python, ...TOOLS, '-e', PACKAGE]);
  if (!isInstalled) giveUp('That failed. It needs Python 3.11 or newer with venv, and PyPI.');
  writeFileSync(stamp, wanted);
}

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
    (await passes([inVenv('python'), '-m', 'unittest', 'discover', '-v', '-s', 'tests'], {
      RANGE_STUDIO_HOME: home,
    })),
];
// The images that the tests built belong to this home, and nothing could find them once it is gone.
await passes([projectNode(), join(root, 'scripts', 'testing', 'remove-builds.ts')], {
  RANGE_STUDIO_HOME: home,
});
rmSync(home, { recursive: true, force: true });
process.exitCode = results.every(Boolean) ? 0 : 1;
