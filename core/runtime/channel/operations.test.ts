import { expect, test } from 'vitest';
import { readFile, writeFile } from './operations.ts';

const stuck = { guest: 'box', script: () => [], run: async () => ({ rc: 124, timedOut: true }) };

test('a transfer gets time for what it may carry', async () => {
  const write = (size: number) => writeFile(stuck, '/file', { stream: null, size });
  await expect(write(32)).rejects.toThrow('more than 60 s');
  await expect(write(2 ** 30)).rejects.toThrow('more than 600 s');
  await expect(readFile(stuck, '/file')).rejects.toThrow('more than 380 s');
});
