import { readdirSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { boot } from '../testing/harness.ts';

test('an idle dmz-pivot writes under 60 files a minute', async () => {
  const { run } = await boot(shippedPath('examples', 'dmz-pivot'), { buildIfNeeded: true });
  const files = () =>
    readdirSync(run.evidence ?? '', { recursive: true, encoding: 'utf8' }).filter((name) =>
      /\.(bin|json)$/.test(name),
    ).length;
  // What the boot left to ship goes first.
  await delay(5000);
  const before = files();
  await delay(60_000);
  expect(files() - before).toBeLessThan(60);
});
