import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { CLI_SCRIPT } from '../../core/base/testing/command-line.ts';
import { collectGarbage, listBuiltImages } from '../../core/build/built-images.ts';
import { buildCache } from '../../core/build/manifest.ts';
import type { RunEvent } from '../../core/format/run/events.ts';
import { toYaml } from '../../core/model/definition/range-spec.ts';
import { connectEngine } from '../../core/runtime/docker/engine/connect.ts';
import { homeId, LABEL } from '../../core/runtime/docker/engine/labels.ts';
import { removeLabelled } from '../../core/runtime/docker/engine/teardown.ts';
import { DockerImageStore } from '../../core/runtime/docker/images/docker-image-store.ts';
import { leftoversOn } from '../../core/runtime/docker/testing/leftovers.ts';
import { rangeOracle } from '../runs/oracle.ts';
import { ownJob } from '../runs/owner.ts';

// Importing this file gives the test file a home of its own, on the machine's one engine. The
// engine is found first, so that a private one never keeps its data in a folder that we delete.
export const engine = await connectEngine();
export const imageStore = new DockerImageStore(engine);
export const home = mkdtempSync(join(tmpdir(), 'range-studio-test-'));
process.env.RANGE_STUDIO_HOME = home;
process.env.RANGE_STUDIO_UPLINK_NETWORK = 'none';
process.env.NODE_COMPILE_CACHE = shippedPath('.cache', 'node');

afterAll(async () => {
  await cli(['down', '--all']);
  await removeLabelled(engine, LABEL.home, homeId());
  rmSync(buildCache(), { recursive: true, force: true });
  for (const { range } of await listBuiltImages(imageStore))
    await collectGarbage(imageStore, range);
  rmSync(home, { recursive: true, force: true });
});

/** Starts the command line. `prefix` wraps it, as in `unshare --net`; `reaches` waits on stderr. */
export function startCli(args: string[], { env = {}, input = '', prefix = [] as string[] } = {}) {
  const [program, ...rest] = [...prefix, process.execPath, CLI_SCRIPT, ...args];
  const child = spawn(program, rest, { env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const done = once(child, 'close').then(([status]) => {
    const isJson = args.includes('--json') && output.stdout !== '';
    return { status, ...output, json: isJson ? JSON.parse(output.stdout) : undefined };
  });
  const reaches = (pattern: RegExp) =>
    expect.poll(() => output.stderr, { timeout: 120_000, interval: 5 }).toMatch(pattern);
  return { child, done, reaches };
}

export function cli(...args: Parameters<typeof startCli>) {
  return startCli(...args).done;
}

/** Runs a verb with `--json`, requires success, and returns what it printed. */
export async function cliJson(...args: string[]) {
  const { status, stderr, json } = await cli([...args, '--json']);
  expect(status, stderr).toBe(0);
  return json;
}

/** A guest that boots in an instant: the tools image has no init, and has socat and busybox. */
export const tiny = { image: 'tools', resources: { cpus: 1, memory_mb: 64 } };

export function host(name: string, network: string | object[], more: object = {}) {
  const interfaces = typeof network === 'string' ? [{ network }] : network;
  return { name, os: { type: 'linux' }, ...tiny, interfaces, ...more };
}

/** One isolated network `lab` with the attacker at 10.9.0.1 and `box` at 10.9.0.10, unless changed. */
export function lab(name: string, changes: object = {}) {
  return {
    range: { name, description: 'A test range.' },
    networks: [{ name: 'lab', cidr: '10.9.0.0/24', mode: 'isolated' }],
    hosts: [host('box', 'lab')],
    attacker: { ...tiny, entry: 'external', interfaces: [{ network: 'lab' }] },
    ...changes,
  };
}

/** Writes a range's folder. A file that starts with `#!` is made executable. */
export function writeRange(
  spec,
  files: Record<string, string> = {},
  folder = mkdtempSync(join(home, 'range-')),
): string {
  for (const [name, text] of Object.entries({ 'range.yaml': toYaml(spec), ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/** The files of a recipe, for `writeRange`. */
export function recipe(name: string, script: string, inputs: object = {}): Record<string, string> {
  return {
    [`recipes/${name}/recipe.yaml`]: JSON.stringify({
      name,
      version: '1',
      entrypoint: 'run.sh',
      inputs,
    }),
    [`recipes/${name}/run.sh`]: `#!/bin/sh\n${script}\n`,
  };
}

/** Boots a range in this process until the test ends. Given a spec, it writes the folder first. */
export async function boot(range: string | object, options: object = {}) {
  const path = typeof range === 'string' ? range : writeRange(range);
  const events: RunEvent[] = [];
  const job = await ownJob(
    { path, mode: 'run', asAnotherCopy: true, ...options },
    { onEvent: (event) => events.push(event) },
  );
  onTestFinished(() => job.stop().then(() => {}), 120_000);
  const { run } = await job.settled;
  expect(run.failure).toBeNull();
  const oracle = await rangeOracle(run.project);
  /** Runs shell text in a guest, and gives its trimmed output. */
  const sh = async (guest: string, script: string) =>
    (await oracle.exec(guest, ['sh', '-c', script])).stdout.toString().trim();
  return { job, run, oracle, sh, events };
}

/** The containers and volumes that this test file's runs have on the engine. */
export const leftovers = (): Promise<string[]> => leftoversOn(engine);
