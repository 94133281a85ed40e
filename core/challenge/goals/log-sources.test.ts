import { afterEach, expect, test, vi } from 'vitest';
import { watchSources } from './log-sources.ts';

vi.mock('../../runtime/channel/operations.ts', () => ({ exec: async () => ({ rc: 0 }) }));
afterEach(() => vi.unstubAllEnvs());

test.for([
  ['was slow to forward, and then stopped', 1, /"web" no longer reaches it/],
  ['never fed the collector from its system log', 0, /^$/],
])('a source that %s', async ([, forwarded, doubt]) => {
  vi.stubEnv('RANGE_STUDIO_TELEMETRY_ARRIVAL_S', '0.01');
  const logged = [];
  let collected = [];
  const check = await watchSources('siem', {
    loaded: {
      range: { defense: { telemetry: [{ source: 'web', collector: 'siem', sink: 'db' }] } },
    },
    range: { guest: () => ({ channel: { script: (_script, line) => logged.push(line) } }) },
    recorder: { observers: { exports: new Map() } },
    evidence: { store() {}, read: () => ({ chunks: collected }) },
  });
  collected = logged.slice(0, forwarded).map((line) => ({ bytes: Buffer.from(line) }));
  expect((await check())?.why ?? '').toMatch(doubt);
});
