import { readFile } from 'node:fs/promises';
import { shippedPath } from '../../core/base/installation.ts';
import { diagnosticCodes, errorCodes } from './codes.ts';
import { settingsTable } from './settings.ts';
import { imagePackages, recipesTable, stepNames } from './shipped.ts';
import { verbList } from './verbs.ts';

/** For each page, what goes between its `<!--generated:NAME-->` and the next `<!--end-->`. */
const BLOCKS: Record<string, Record<string, () => string | Promise<string>>> = {
  'commands.md': {
    verbs: verbList,
    settings: settingsTable,
    errors: errorCodes,
    diagnostics: diagnosticCodes,
  },
  'building.md': { recipes: recipesTable, steps: stepNames },
  'images.md': { packages: imagePackages },
};

/** Each page that has generated blocks, as it should be for the code as it stands. */
export async function currentPages(): Promise<{ path: string; text: string }[]> {
  const pages = Object.entries(BLOCKS).map(async ([page, blocks]) => {
    const path = shippedPath('docs', page);
    let text = await readFile(path, 'utf8');
    for (const [name, generate] of Object.entries(blocks)) {
      const block = new RegExp(`(<!--generated:${name}-->).*?(<!--end-->)`, 's');
      if (!block.test(text)) throw new Error(`docs/${page} has no generated block "${name}".`);
      const content = await generate();
      text = text.replace(block, (_, start, end) => `${start}\n\n${content}\n\n${end}`);
    }
    return { path, text };
  });
  return Promise.all(pages);
}
