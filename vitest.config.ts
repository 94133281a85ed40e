import { defineConfig } from 'vitest/config';

export const sources = '{core,app,main,renderer,recipes,scripts}';
export const setupFiles = process.env.RANGE_STUDIO_TEST_BUILT
  ? ['core/base/testing/bundled-workers.ts']
  : [];
/** A poll that passes does not wait, so a busy machine may have all the time that it needs. */
export const expect = { poll: { timeout: 60_000 } };

export default defineConfig({
  test: {
    projects: [
      'vitest.unit.config.ts',
      {
        test: {
          name: 'engine',
          include: [`${sources}/**/*.engine.test.ts`],
          setupFiles,
          expect,
          testTimeout: 420_000,
          hookTimeout: 420_000,
        },
      },
      ...['slow', 'cluster'].map((name) => ({
        test: {
          name,
          include: [`${sources}/**/*.${name}.test.ts`],
          expect,
          testTimeout: 1_800_000,
          hookTimeout: 1_800_000,
        },
      })),
    ],
  },
});
