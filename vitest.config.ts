import { defineConfig } from 'vitest/config';

const sources = '{core,app,main,renderer,recipes,scripts}';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: [`${sources}/**/*.test.{ts,tsx}`],
          exclude: ['**/*.engine.test.ts'],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'engine',
          include: [`${sources}/**/*.engine.test.ts`],
          testTimeout: 240_000,
          hookTimeout: 240_000,
        },
      },
    ],
  },
});
