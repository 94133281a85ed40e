/** The Python environment under .cache/ in which integrations/inspect is tested. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { giveUp, hasProgram, root, say, step } from './commands.js';

export const PACKAGE = join(root, 'integrations', 'inspect');
export const VENV = join(root, '.cache', 'inspect-venv');
const INSTALLER = 'uv==0.13.15';
const TOOLS = [
  'inspect-ai==0.3.298',
  'inspect-scout==0.7.1',
  'types-pyyaml==6.0.12.20261229',
  'mypy==2.5.0',
  'ruff==0.17.8',
];

/** @param {string} name */
export const inVenv = (name) => join(VENV, 'bin', name);

export function setUpPython() {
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
