/** Inspect, with our sandbox and its own, on one engine that is new enough for both. */
import { globSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { shippedPath } from '../../core/base/installation.ts';
import { makeScratch } from '../../core/base/scratch.ts';
import { copyImage, startOwnEngine } from '../../core/runtime/docker/engine/testing/own-engine.ts';
import { catalogImage } from '../../core/runtime/images/catalog.ts';
import { inVenv, setUpPython } from '../../scripts/setup/inspect-python.js';
import { type Cost, measure } from '../measure.ts';
import { newerEngineRoot } from '../peers.ts';

export interface BenchInspect {
  /** A player's box and two servers. */
  composeFile: string;
  engineVersion: string;
  /** Runs a task of tasks.py as a whole command, and gives its log and each sample's score. */
  run(task: string, sandbox: string, ...flags: string[]): Cost & { log: string; scores: unknown[] };
}

/** With `init`, as Inspect's docs have it, Docker does not wait 10 s for a service to stop. */
async function writeCompose(folder: string): Promise<string> {
  const image = (await catalogImage('tools'))?.tag;
  const service = (...command: string[]): object => ({
    image,
    'x-local': true,
    init: true,
    command,
  });
  const server = (port: number, word: string): object =>
    service('socat', `TCP-LISTEN:${port},fork`, `SYSTEM:echo ${word}`);
  const services = {
    default: service('tail', '-f', '/dev/null'),
    web: server(80, 'welcome'),
    db: server(5432, 'swordfish'),
  };
  const path = join(folder, 'compose.yaml');
  writeFileSync(path, stringify({ services, networks: { default: { internal: true } } }));
  return path;
}

function dockerConfigWithCompose(): string {
  const folder = makeScratch();
  symlinkSync(
    join(newerEngineRoot(), 'usr/libexec/docker/cli-plugins'),
    join(folder, 'cli-plugins'),
  );
  return folder;
}

/** Inspect exits with 0 when its eval fails. */
function scoresIn(log: string): unknown[] {
  const { status, error, samples } = JSON.parse(
    measure([inVenv('inspect'), 'log', 'dump', log]).lines.join(''),
  );
  if (status !== 'success') throw new Error(`The eval failed: ${error?.traceback}`);
  return samples.map(
    ({ scores }: { scores: Record<string, { value: unknown }> }) => Object.values(scores)[0]?.value,
  );
}

/** `images` are those of the catalog that the engine needs, besides `tools`. */
export async function withInspect<T>(
  images: string[],
  work: (inspect: BenchInspect) => Promise<T>,
): Promise<T> {
  setUpPython();
  const own = await startOwnEngine({ root: newerEngineRoot() });
  const env = {
    ...process.env,
    PATH: `${dirname(process.execPath)}${delimiter}${process.env.PATH}`,
    PYTHONPATH: shippedPath('integrations', 'inspect', 'tests'),
    PYTHONDONTWRITEBYTECODE: '',
    PYTHONPYCACHEPREFIX: shippedPath('.cache', 'python'),
    XDG_DATA_HOME: makeScratch(),
    DOCKER_HOST: own.engine.address,
    DOCKER_CONFIG: dockerConfigWithCompose(),
    RANGE_STUDIO_BIN: shippedPath('bin', 'range-studio.js'),
  };
  const tasks = shippedPath('bench', 'inspect', 'tasks.py');
  const run: BenchInspect['run'] = (task, sandbox, ...flags) => {
    const logs = makeScratch();
    const argv = [inVenv('inspect'), 'eval', `${tasks}@${task}`, `--sandbox=${sandbox}`, ...flags];
    const usual = ['--model=mockllm/model', '--display=none', `--log-dir=${logs}`];
    const { seconds } = measure([...own.inItsNetwork, ...argv, ...usual], env);
    const [log = ''] = globSync(join(logs, '*.eval'));
    return { seconds, log, scores: scoresIn(log) };
  };
  try {
    for (const name of ['tools', ...images]) await copyImage(own.engine, name);
    const composeFile = await writeCompose(makeScratch());
    return await work({ composeFile, engineVersion: own.engine.info.ServerVersion, run });
  } finally {
    await own.remove();
  }
}
