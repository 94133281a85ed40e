import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { makeOwnedFolder } from './scratch.ts';
import { scratchWith } from './testing/scratch.ts';

test("a folder that a killed process left is cleared, and a living one's or another kind is not", async () => {
  const parent = await scratchWith({
    [`ssh-${process.pid}-1-AbCdEf/socket`]: '',
    'ssh-notes/kept': '',
    'other-1-1-AbCdEf/kept': '',
  });
  const made = [1, 2].map(() => basename(makeOwnedFolder(parent, 'ssh-')));
  expect(
    readdirSync(parent)
      .filter((name) => name.includes('-'))
      .sort(),
  ).toEqual([...made, 'other-1-1-AbCdEf', 'ssh-notes'].sort());
});
