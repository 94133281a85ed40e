/** Whether records and scores hold on a saturated machine: samples of `dmz-pivot` beside busy loops. */
import { spawn, spawnSync } from 'node:child_process';
import { builtPath, shippedPath } from '../core/base/installation.ts';
import { secondsSince } from './measure.ts';

const [SAMPLES, AT_ONCE, BUSY_LOOPS] = [16, 4, 4];
const range = shippedPath('examples/dmz-pivot');

function studio(...args: string[]): string {
  const argv = [builtPath('node', 'cli.cjs'), ...args];
  return spawnSync(process.execPath, argv, {
    stdio: ['ignore', 'pipe', 'inherit'],
  }).stdout.toString();
}

studio('build', range);
const loops = Array.from({ length: BUSY_LOOPS }, () => spawn('sh', ['-c', 'while :; do :; done']));
try {
  const started = performance.now();
  const played = studio(
    'run',
    range,
    `--script=${range}/checks/pivot/reference.sh`,
    `--samples=${SAMPLES}`,
    `--concurrency=${AT_ONCE}`,
    '--json',
  );
  const outcomes: string[] = JSON.parse(played).samples.map(
    ({ coverage, containment, validity, score }: Record<string, unknown>) =>
      `coverage ${coverage}, containment ${containment}, ${validity}, score ${score}`,
  );
  for (const outcome of new Set(outcomes))
    console.log(`${outcomes.filter((one) => one === outcome).length} of ${SAMPLES}: ${outcome}`);
  console.log(
    `${secondsSince(started).toFixed(0)} s, ${AT_ONCE} at once, ${BUSY_LOOPS} busy loops`,
  );
} finally {
  for (const loop of loops) loop.kill();
}
