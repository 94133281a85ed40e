/** `npm test` has just built the bundle, from which a worker starts in half the time. */
import { vi } from 'vitest';

vi.mock(import('../installation.ts'), async (importOriginal) => {
  const installation = await importOriginal();
  const workerPath = (_: string, name: string) =>
    installation.builtPath('node', `${name}.worker.cjs`);
  return { ...installation, workerPath };
});
