import { defineConfig } from '@playwright/test';
import type { ShellOption } from './e2e/fixtures.ts';

// No test range gets a way out, whoever starts the tests.
process.env.RANGE_STUDIO_UPLINK_NETWORK = 'none';

export default defineConfig<ShellOption>({
  testDir: 'e2e',
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  reporter: 'list',
  projects: [
    { name: 'chromium', use: { shell: 'chromium' }, grepInvert: /@desktop/ },
    { name: 'electron', use: { shell: 'electron' }, grepInvert: /@browser/ },
  ],
});
