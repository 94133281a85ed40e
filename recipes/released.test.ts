import { expect, test } from 'vitest';
import { shippedPath } from '../core/base/installation.ts';
import { readRecipe, recipeDigest } from '../core/build/recipe-bundle.ts';

const RELEASED = {
  account: '63c6b7060989',
  'background-traffic': 'ab2870f97984',
  'dns-zone': 'c330769c8504',
  'file-share': 'f87d29212f98',
  file: '251f7dc0ad8e',
  'log-collector': '36096f289305',
  'log-forwarding': 'd0af6ec25c13',
  nginx: '170699a1e4d6',
  postgresql: 'f9435f250346',
  redis: 'c07c2fb72d79',
  ssh: '5a433ee80ca0',
};

// Any edit would have every stored and published build that used it refused as out of date.
test.for(Object.entries(RELEASED))(
  'the released recipe %s is unchanged',
  async ([name, digest]) => {
    expect(await recipeDigest(await readRecipe(shippedPath('recipes', name)))).toContain(digest);
  },
);
