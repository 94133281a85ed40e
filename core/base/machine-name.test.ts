import { hostname } from 'node:os';
import { afterAll, expect, test, vi } from 'vitest';
import { homeId } from '../runtime/docker/engine/labels.ts';
import { scratchHome } from '../storage/vault/testing/sample.ts';
import { sha256 } from './sha256.ts';
import { stateFolder } from './state-paths.ts';

vi.mock('node:os', { spy: true });
scratchHome(afterAll);

test("labels are the last release's, and outlast a change of host name", () => {
  vi.mocked(hostname).mockReturnValue('laptop.home');
  const id = sha256(`laptop.home:${stateFolder()}`).slice(0, 16);
  expect(homeId()).toBe(id);
  vi.mocked(hostname).mockReturnValue('dhcp-17.office');
  expect(homeId()).toBe(id);
});
