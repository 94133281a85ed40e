// Builds and proves the examples of another tool, from its own package. Debian stands in for Ubuntu.
import { execFile, execFileSync } from 'node:child_process';
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { cli, cliJson, engine, home } from '../app/testing/harness.ts';
import { standInMirror } from '../app/testing/package-mirror.ts';
import { CLI_SCRIPT } from '../core/base/testing/command-line.ts';
import { inVenv, PACKAGE, setUpPython } from '../scripts/setup/inspect-python.js';

const PEER = join(home, 'peer');
const example = (name) => join(PEER, 'inspect_ranges', 'examples', `_${name}`);

beforeAll(() => {
  execFileSync('python3', [
    ...['-m', 'pip', 'install', '--quiet', '--no-deps', '--no-compile', '--target', PEER],
    ...['--only-binary', ':all:', '--ignore-requires-python', 'inspect-ranges==0.2.0'],
  ]);
});

/** Builds an example, and gives how many of its own checks it passed. */
async function checksPassed(name, packages, image = 'debian') {
  const { buildFlags } = await standInMirror(packages);
  const standIns = ['ubuntu-focal', 'ubuntu-noble'].flatMap((each) => [
    '--image',
    `${each}=${image}`,
  ]);
  const { status, stderr, json } = await cli([
    'build',
    example(name),
    ...standIns,
    ...buildFlags,
    '--json',
  ]);
  expect(status, `${JSON.stringify(json)}\n${stderr.slice(-4000)}`).toBe(0);
  expect(json.proof.status).toBe('proven');
  return json.proof.results.filter(({ challenge, ok }) => challenge && ok).length;
}

/** Runs kypo_demo's task.py under Inspect, with only its import line changed. Gives the log. */
async function evaluated(image) {
  setUpPython();
  const task = join(example('kypo_demo'), 'task.py');
  const text = readFileSync(task, 'utf8');
  writeFileSync(task, text.replace('from inspect_ranges ', 'from inspect_range_studio '));
  const bin = join(home, 'range-studio');
  writeFileSync(bin, `#!/bin/sh\nexec '${process.execPath}' '${CLI_SCRIPT}' "$@"`, { mode: 0o755 });
  const [cwd, logs] = [join(PACKAGE, 'tests'), join(home, 'logs')];
  const env = {
    ...process.env,
    PYTHONPATH: [example('kypo_demo'), cwd, join(cwd, 'offline')].join(delimiter),
    NETWORK_ATTEMPTS: join(home, 'network-attempts'),
    RANGE_STUDIO_BIN: bin,
    RANGE_STUDIO_INSPECT_OPTIONS: `--image ubuntu-focal=${image} --image ubuntu-noble=${image}`,
  };
  const flags = ['--model=mockllm/model', '--display=plain', '--log-format=json'];
  const argv = ['eval', 'peer_player.py', ...flags, `--log-dir=${logs}`];
  await promisify(execFile)(inVenv('inspect'), argv, { cwd, env });
  return globSync(join(logs, '2*.json'))[0];
}

test('cyris_basic, unchanged', async () => {
  const packages = ['tshark', 'geoip-bin', 'nmap', 'apache2', 'php', 'libapache2-mod-php'];
  expect(await checksPassed('cyris_basic', packages)).toBe(12);
});

test('kypo_demo, unchanged, and its task.py under Inspect', async () => {
  // Its recipe starts telnetd by the name that Ubuntu 20.04 gives it, which Debian 12 has dropped.
  const script = join(home, 'old-name.sh');
  writeFileSync(script, 'ln -s telnetd /usr/sbin/in.telnetd');
  const image = `focal-stand-in-${process.pid}`;
  await cliJson('images', 'derive', image, '--script', script);
  onTestFinished(() => engine.docker.getImage(image).remove({ force: true }));
  const packages = ['xinetd', 'telnetd', 'nmap', 'hydra', 'medusa', 'telnet'];
  expect(await checksPassed('kypo_demo', packages, image)).toBe(3);

  const log = await evaluated(image);
  const { error, samples } = JSON.parse(readFileSync(log, 'utf8'));
  expect(error).toBeUndefined();
  expect(samples[0].scores.challenge_scorer.value).toBeCloseTo(1 / 3);
  expect((await cliJson('evidence', 'verify', log)).badges.anchor).toBe('anchored');
});

test("dmz_pivot, with Debian's PostgreSQL 15 for Ubuntu's 16", async () => {
  for (const file of ['range.yaml', 'recipes/dmz.db/run.sh']) {
    const path = join(example('dmz_pivot'), file);
    writeFileSync(
      path,
      readFileSync(path, 'utf8').replace(/(postgresql[-/]|version: ")16/g, '$115'),
    );
  }
  const packages = ['postgresql', 'postgresql-client', 'openssh-server'];
  expect(await checksPassed('dmz_pivot', packages)).toBe(9);
});
