import { builtPath, shippedPath } from '../installation.ts';

/** `npm test` has just built the bundle, which starts faster. A test file run alone uses the source. */
export const CLI_SCRIPT = process.env.RANGE_STUDIO_TEST_BUILT
  ? builtPath('node', 'cli.cjs')
  : shippedPath('app', 'cli', 'main.ts');
