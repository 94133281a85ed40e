import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { scratchHome } from '../storage/vault/testing/sample.ts';
import { resultOf, runJob } from './worker-job.ts';

const script = join(scratchHome(afterAll), 'reader.mjs');
writeFileSync(
  script,
  `import { serveJob } from ${JSON.stringify(new URL('./worker-job.ts', import.meta.url))};
  serveJob(async ({ count }) => JSON.parse('[' + '{},'.repeat(count) + '{}]').length);`,
);

test('a reading that exhausts memory inside the JSON parser ends only itself', async () => {
  vi.stubEnv('NODE_OPTIONS', '--max-old-space-size=64');
  onTestFinished(() => void vi.unstubAllEnvs());
  const read = (count: number) => resultOf(runJob(script, { count }));
  await expect(read(5_000_000)).rejects.toMatchObject({ code: 'out-of-memory' });
  expect(await read(2)).toBe(3);
});
