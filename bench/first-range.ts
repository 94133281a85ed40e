/**
 * From a fresh clone to the example running, with no npm cache, no engine and no image. It runs as root
 * in namespaces of its own, where Range Studio sees no engine and so starts a private one.
 */
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { shippedPath } from '../core/base/installation.ts';
import { makeScratch } from '../core/base/scratch.ts';
import { userEnvironment } from '../scripts/testing/installed.ts';
import { secondsSince } from './measure.ts';

if (existsSync('/sys/class/net/docker0'))
  throw new Error("A second engine would remove this machine's docker0. Use a machine with none.");

const SCRIPT = `exec 2>&1
mkdir -p /run/range-studio; mount -t tmpfs tmpfs /run/range-studio
git clone --quiet "$0" clone; cd clone
npx range-studio build examples/dmz-pivot
npx range-studio up examples/dmz-pivot
echo Running.
npx range-studio down --all; npx range-studio engine stop`;
const MILESTONE = /^(Installing|Building|Running\.|image .*seconds=|ready |error)/;

const folder = makeScratch();
const { DOCKER_HOST: _, ...usual } = userEnvironment();
const fresh = { RANGE_STUDIO_HOME: `${folder}/home`, npm_config_cache: `${folder}/npm` };
const namespaces = ['--mount', '--pid', '--mount-proc', '--kill-child'];
const started = performance.now();
const child = spawn('unshare', [...namespaces, 'bash', '-ec', SCRIPT, shippedPath()], {
  cwd: folder,
  env: { ...usual, ...fresh, RANGE_STUDIO_NEVER_PULL: '1' },
  stdio: ['ignore', 'pipe', 'inherit'],
});
child.on('exit', (status) => {
  process.exitCode = status ?? 1;
});
for await (const line of createInterface(child.stdout))
  if (MILESTONE.test(line))
    console.log(`${secondsSince(started).toFixed(0).padStart(4)} s  ${line}`);
