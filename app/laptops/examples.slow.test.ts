import { globSync, mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shippedPath } from '../../core/base/installation.ts';
import { likeNamedPipe } from '../../core/runtime/docker/testing/laptop.ts';
import { cli, engine, home } from '../testing/harness.ts';

const examples = globSync('*/checks', { cwd: shippedPath('examples') }).map(dirname);

test.for(examples)('%s builds and is proven with no `sh` and no half-close', async (name) => {
  const pipe = await likeNamedPipe(engine.address.replace('unix://', ''));
  onTestFinished(pipe.close);
  const env = { DOCKER_HOST: `unix://${pipe.path}`, PATH: mkdtempSync(join(home, 'path-')) };
  const { json, stderr } = await cli(['build', shippedPath('examples', name), '--json'], { env });
  expect(json, stderr).toMatchObject({ cached: false, proof: { status: 'proven' } });
});
