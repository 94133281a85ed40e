import { expect, onTestFinished, test, vi } from 'vitest';
import {
  canStartEngine,
  copyToolsImage,
  startOwnEngine,
} from '../../core/runtime/engine/testing/own-engine.ts';
import { cli, cliJson, lab, writeRange } from '../testing/harness.ts';

test.runIf(canStartEngine)('an engine that adds an init by default gives guests none', async () => {
  const own = await startOwnEngine({ init: true });
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await own.remove();
  });
  await copyToolsImage(own.engine);
  vi.stubEnv('DOCKER_HOST', own.engine.address).stubEnv('RANGE_STUDIO_EXEC_WITNESS', '0');

  const { project } = await cliJson('up', writeRange(lab('plain')), '--readiness-timeout', '60');
  const { stdout } = await cli(['exec', project, 'box', '--', 'cat', '/proc/1/comm']);
  await cliJson('down', project);
  expect(stdout).toMatch(/^(ba)?sh$/m);
});
