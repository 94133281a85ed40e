import { join } from 'node:path';
import { shippedPath } from '../../core/base/installation.ts';
import { makeScratch } from '../../core/base/scratch.ts';
import { type Comparison, type Cost, inTurns, measure } from '../measure.ts';
import { firstRelease } from '../peers.ts';

/** Each side boots its own copy of the example, built by its own recipes, in a home of its own. */
function booter(project: string): () => Cost {
  const env = { ...process.env, RANGE_STUDIO_HOME: makeScratch() };
  const run = (...args: string[]): Cost =>
    measure([process.execPath, join(project, 'bin', 'range-studio.js'), ...args], env);
  const example = join(project, 'examples', 'dmz-pivot');
  run('build', example);
  return () => {
    try {
      return { seconds: run('up', example).seconds };
    } finally {
      run('down', '--all');
    }
  };
}

export async function upExample(): Promise<Comparison> {
  return {
    size: 'dmz-pivot',
    ...(await inTurns(7, booter(shippedPath()), booter(firstRelease()))),
  };
}
