/** `npm run bench -- [NAME…] [--usual | --tenfold]`. With no name, every comparison and `capture-rate`. */
import { spawnSync } from 'node:child_process';
import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { shippedPath } from '../core/base/installation.ts';
import { makeScratch } from '../core/base/scratch.ts';
import { connectEngine } from '../core/runtime/docker/engine/connect.ts';
import { COMPARISONS } from './comparisons.ts';

/** These print tables of their own. */
const STUDIES = [
  'capture-rate',
  'first-range',
  'design',
  'eval-grid',
  'coverage',
  'soak',
  'busy',
  'story',
  'witness',
  'verifier-page',
  'cluster-ready',
  'cluster-scale',
];

const flag = { type: 'boolean' } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { usual: flag, tenfold: flag },
});
const known = [...Object.keys(COMPARISONS), ...STUDIES];
const names = positionals.length > 0 ? positionals : [...Object.keys(COMPARISONS), 'capture-rate'];
if (names.some((name) => !known.includes(name))) {
  console.error(`Name any of: ${known.join(', ')}.`);
  process.exit(2);
}

function runScript(script: string, ...args: string[]): void {
  const argv = [shippedPath('bench', `${script}.ts`), ...args];
  if (spawnSync(process.execPath, argv, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}

// The engine is found first, so that a private one never keeps its data in the scratch home.
const { info } = await connectEngine();
process.env.RANGE_STUDIO_HOME = makeScratch();
process.env.RANGE_STUDIO_UPLINK_NETWORK = 'none';
const machine = `${cpus().length} cores of ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}`;
console.log(`${machine}; Node ${process.versions.node}, Docker ${info.ServerVersion}.\n`);

const compared = Object.entries(COMPARISONS).filter(([name]) => names.includes(name));
if (compared.length > 0)
  console.log('| Job | Size | Range Studio | Peer | Ratio | Notes |\n|---|---|---|---|---|---|');
for (const [name, { hasOneSize }] of compared) {
  if (!values.tenfold) runScript('compare', name, '1');
  if (!values.usual && !hasOneSize) runScript('compare', name, '10');
}
for (const name of STUDIES.filter((study) => names.includes(study))) {
  console.log(`\n${name}:`);
  runScript(name, ...Object.keys(values));
}
