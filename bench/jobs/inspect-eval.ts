import { withInspect } from '../inspect/bench-inspect.ts';
import { type Comparison, type Cost, inTurns, measure, type Scale, studio } from '../measure.ts';

/** Each sandbox runs as many samples at once as it does by default. */
export function inspectEval(scale: Scale): Promise<Comparison> {
  const samples = 20 * scale;
  return withInspect([], async ({ composeFile, engineVersion, run }) => {
    const whole = (sandbox: string, count = samples): Cost => {
      const { log, scores, seconds } = run(
        'short',
        `${sandbox}:${composeFile}`,
        `-Tsamples=${count}`,
      );
      if (scores.join('') !== 'C'.repeat(count)) throw new Error(`The scores were ${scores}.`);
      if (sandbox === 'range') measure(studio('evidence', 'verify', '--strict', log));
      return { seconds };
    };
    // Python compiles Inspect the first time.
    whole('range', 1);
    const costs = await inTurns(
      scale === 1 ? 3 : 1,
      () => whole('range'),
      () => whole('docker'),
    );
    return { size: `${samples} samples`, ...costs, notes: [`Docker ${engineVersion}`] };
  });
}
