import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { shippedPath } from '../../base/installation.ts';
import { PLAYED } from './testing/rewritten-run.ts';

/** The modules that a new process loads to answer a request. */
function loadedFor(request: object): string {
  const script = `
    (await import('node:module')).registerHooks({
      load: (url, context, next) => (console.log(url), next(url, context)),
    });
    const { verifyHere } = await import('${new URL('verify-here.ts', import.meta.url)}');
    await verifyHere(${JSON.stringify({ format: 'record', anchors: {}, ...request })});`;
  return execFileSync(process.execPath, ['--input-type=module', '-e', script], {
    encoding: 'utf8',
  });
}

test('a plain record loads no schemas, keys or S3, and a review nothing of Replay', () => {
  const plain = loadedFor({ location: shippedPath('core/storage/record/fixtures/record-v1') });
  expect(plain).toContain('/verify/verify.ts');
  expect(plain).not.toMatch(/node_modules\/(zod|@aws-sdk|@noble)\/|\/details\.ts/);
  const review = loadedFor({ location: PLAYED, withDetails: true });
  expect(review).toContain('/details.ts');
  expect(review).not.toContain('/analysis/replay/');
}, 60_000);
