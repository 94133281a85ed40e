import { shippedPath } from '../../core/base/installation.ts';
import { type Comparison, inTurns, measure, studio } from '../measure.ts';

export async function unchangedBuild(): Promise<Comparison> {
  const build = studio('build', shippedPath('examples', 'dmz-pivot'));
  measure(build);
  const bareNode = [process.execPath, '-e', ''];
  const costs = await inTurns(
    9,
    () => measure(build),
    () => measure(bareNode),
  );
  return { size: 'dmz-pivot', ...costs };
}
