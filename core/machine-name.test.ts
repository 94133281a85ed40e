import { hostname } from 'node:os';
import { afterAll, expect, test, vi } from 'vitest';
import { sha256 } from './evidence/chain.ts';
import { statePath } from './folders.ts';
import { homeId } from './runtime/labels.ts';
import { scratchHome } from './vault/testing/sample.ts';

vi.mock('node:os', { spy: true });
scratchHome(afterAll);

test("labels are the last release's, and outlast a change of host name", () => {
  vi.mocked(hostname).mockReturnValue('laptop.home');
  const id = sha256(`laptop.home:${statePath()}`).slice(0, 16);
  expect(homeId()).toBe(id);
  vi.mocked(hostname).mockReturnValue('dhcp-17.office');
  expect(homeId()).toBe(id);
});
