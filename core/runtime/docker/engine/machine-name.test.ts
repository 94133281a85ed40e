import { hostname } from 'node:os';
import { afterAll, expect, test, vi } from 'vitest';
import { sha256 } from '../../../base/sha256.ts';
import { stateFolder } from '../../../base/state-paths.ts';
import { scratchHome } from '../../../storage/vault/testing/sample.ts';
import { homeId } from './labels.ts';

vi.mock('node:os', { spy: true });
scratchHome(afterAll);

test("labels are the last release's, and outlast a change of host name", () => {
  vi.mocked(hostname).mockReturnValue('laptop.home');
  const id = sha256(`laptop.home:${stateFolder()}`).slice(0, 16);
  expect(homeId()).toBe(id);
  vi.mocked(hostname).mockReturnValue('dhcp-17.office');
  expect(homeId()).toBe(id);
});
