import { defineConfig } from '@playwright/test';
import type { ShellOption } from './e2e/fixtures.ts';

// No test range gets a way out, whoever starts the tests.
process.env.RANGE_STUDIO_UPLINK_NETWORK = 'none';

export default defineConfig<ShellOption>({
  testDir: 'e2e',
  // A third keeps two processors busy while a test waits for its range.
  workers: 3,
  timeout: 420_000,
  expect: { timeout: 60_000 },
  forbidOnly: true,
  reporter: 'list',
  projects: [
    // Two desktop apps would share a display's focus and clipboard.
    { name: 'electron', workers: 1, use: { shell: 'electron' }, grepInvert: /@browser/ },
    { name: 'chromium', use: { shell: 'chromium' }, grepInvert: /@desktop/ },
  ],
});
