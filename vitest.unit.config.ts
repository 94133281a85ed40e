import { defineConfig } from 'vitest/config';
import { expect, setupFiles, sources } from './vitest.config.ts';

/** These keep no state and change none of their process's, so their tests can share one. */
const pure = 'core/{model,format}/**/*.test.ts';
const exclude = ['**/*.{engine,slow,cluster}.test.ts'];

export default defineConfig({
  test: {
    name: 'unit',
    expect,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      { test: { name: 'pure', include: [pure], exclude, isolate: false } },
      {
        test: {
          name: 'isolated',
          include: [`${sources}/**/*.test.{ts,tsx}`],
          exclude: [...exclude, pure],
          setupFiles,
        },
      },
    ],
  },
});
