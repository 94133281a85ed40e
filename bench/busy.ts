/** Whether records and scores hold on a saturated machine: samples of `dmz-pivot` beside busy loops. */
import { spawn } from 'node:child_process';
import { shippedPath } from '../core/base/installation.ts';
import { studioJson } from './measure.ts';

const [SAMPLES, AT_ONCE, BUSY_LOOPS] = [16, 4, 4];
const range = shippedPath('examples/dmz-pivot');

studioJson('build', range);
const loops = Array.from({ length: BUSY_LOOPS }, () => spawn('sh', ['-c', 'while :; do :; done']));
try {
  const { seconds, json } = studioJson<{ samples: Record<string, unknown>[] }>(
    'run',
    range,
    `--script=${range}/checks/pivot/reference.sh`,
    `--samples=${SAMPLES}`,
    `--concurrency=${AT_ONCE}`,
  );
  const outcomes = json.samples.map(
    ({ coverage, containment, validity, score }) =>
      `coverage ${coverage}, containment ${containment}, ${validity}, score ${score}`,
  );
  for (const outcome of new Set(outcomes))
    console.log(`${outcomes.filter((one) => one === outcome).length} of ${SAMPLES}: ${outcome}`);
  console.log(`${seconds.toFixed(0)} s, ${AT_ONCE} at once, ${BUSY_LOOPS} busy loops`);
} finally {
  for (const loop of loops) loop.kill();
}
