import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { shippedPath } from '../core/base/installation.ts';
import { findProgram } from '../core/base/processes.ts';

/** The program on PATH, or else installed into a folder of its own. Undefined if that fails. */
function peer(name: string, steps: (folder: string) => string[][]): string | undefined {
  const folder = shippedPath('.cache', 'peers', name);
  const installed = join(folder, 'bin', name);
  const found = findProgram(name);
  if (found) return found;
  const succeeds = ([program = '', ...args]: string[]): boolean =>
    spawnSync(program, args, { stdio: ['ignore', 2, 2] }).status === 0;
  if (existsSync(installed) || steps(folder).every(succeeds)) return installed;
  console.error(`${name} is not on PATH, and micromamba could not install it.`);
  return undefined;
}

function fromCondaForge(folder: string, ...packages: string[]): string[] {
  return [
    'micromamba',
    'create',
    '--yes',
    '--quiet',
    '-p',
    folder,
    '-c',
    'conda-forge',
    ...packages,
  ];
}

export function compose(): string | undefined {
  return peer('docker-compose', (folder) => [fromCondaForge(folder, 'docker-compose')]);
}

export function referenceVerifier(): string | undefined {
  return peer('inspect-ranges', (folder) => [
    fromCondaForge(folder, 'python=3.12', 'uv'),
    // pip tries hundreds of releases of boto3 for this, and uv takes seconds.
    [join(folder, 'bin', 'uv'), 'pip', 'install', '--quiet', '--python', folder, 'inspect-ranges'],
  ]);
}

/** A folder that shell text fills the first time. `last` is what it makes last. */
function madeOnce(name: string, last: string, script: string): string {
  const folder = shippedPath('.cache', 'peers', name);
  if (existsSync(join(folder, last))) return folder;
  mkdirSync(folder, { recursive: true });
  execFileSync('sh', ['-ec', script, folder], { cwd: shippedPath(), stdio: ['ignore', 2, 2] });
  return folder;
}

/** A Debian 13, for its Docker and Compose. Inspect's sandbox refuses a Docker before 24. */
export function newerEngineRoot(): string {
  const packages = '--variant=essential --include=docker.io,docker-compose,iproute2,procps';
  return madeOnce('newer-engine', 'usr/sbin/dockerd', `mmdebstrap --quiet ${packages} trixie "$0"`);
}

/** Range Studio 0.1.0, built. */
export function firstRelease(): string {
  const script = 'git archive 757f4cf | tar -xC "$0"; cd "$0"; npm run prepare';
  return madeOnce('first-release', 'dist/node/cli.cjs', script);
}
