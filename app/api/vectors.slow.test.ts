import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRouterClient } from '@orpc/server';
import { afterAll, expect, test, vi } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { scratchHome } from '../../core/storage/vault/testing/sample.ts';
import { passes } from '../../core/verify/pass-rule.ts';
import {
  commandFor,
  problemKinds,
  readVectors,
  vectorPath,
} from '../../core/verify/testing/vectors.ts';
import { assess, assessBatch, assessReceipt } from '../../core/verify/words/assess.ts';
import { records } from './records.ts';
import { review } from './review.ts';

scratchHome(afterAll);
const api = createRouterClient({ review, records }, { context: {} });

async function resultOf(events) {
  for await (const event of await events) if (event.type === 'result') return event.result;
}

/** The calls that Review makes. */
async function inStudio({ path, key, seals, head }) {
  const { found, hasCompanions, unpacked } = await resultOf(
    api.review.open({ location: vectorPath(path) }),
  );
  if (hasCompanions)
    return assessBatch(await Array.fromAsync(await api.review.many({ folder: unpacked })));
  const [{ kind, path: location }] = found;
  const anchors = {
    publicKey: key && readFileSync(vectorPath(key), 'utf8'),
    head,
    keyConfirmed: true,
    digestsConfirmed: true,
  };
  if (kind === 'receipt')
    return assessReceipt(await api.review.receipt({ file: location, ...anchors }));
  if (kind === 'eval') return resultOf(api.review.eval({ location, ...anchors }));
  const { report } = await resultOf(
    kind === 'record'
      ? api.records.review({ location, expectSeals: seals, digestsConfirmed: true })
      : api.review.vault({ folder: location, format: kind, ...anchors }),
  );
  return { ...report, ...assess(report) };
}

/** The studio's roots are a standing trust, which asks no evidence to have a timestamp by them. */
const WITH_STANDING_ROOTS = {
  'vault/timestamp-absent.tar.gz': 'passes',
  'vault/timestamp-other-authority.tar.gz': 'untimed',
};

test.each(readVectors())('$path: $result', async (vector) => {
  const { path, result, problem, timestamp_root: root } = vector;
  vi.stubEnv('RANGE_STUDIO_TIMESTAMP_ROOTS', '');
  const { stdout, status } = spawnSync(process.execPath, [
    shippedPath('app/cli/main.ts'),
    ...commandFor(vector),
  ]);
  const printed = JSON.parse(String(stdout));
  expect(printed.signature ? assessReceipt(printed).result : printed.result).toBe(result);
  expect(status).toBe(passes(result) ? 0 : 1);
  if (problem) expect(problemKinds(printed)).toContain(problem);

  vi.stubEnv('RANGE_STUDIO_TIMESTAMP_ROOTS', root ? vectorPath(root) : '');
  const shown = await inStudio(vector);
  expect(shown.result).toBe(WITH_STANDING_ROOTS[path] ?? result);
  if (problem && !WITH_STANDING_ROOTS[path]) expect(problemKinds(shown)).toContain(problem);
});
