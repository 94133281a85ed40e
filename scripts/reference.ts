/** Writes the parts of the manual that come from the code. `npm run docs` runs it. */
import { writeFile } from 'node:fs/promises';
import { currentPages } from './reference/pages.ts';

for (const { path, text } of await currentPages()) await writeFile(path, text);
