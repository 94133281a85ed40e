/** Makes the desktop packages in `release/`, or in `--output`. Name targets to make only those. */
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { packageDesktop } from './building/desktop-package.ts';

const { positionals: targets, values } = parseArgs({
  allowPositionals: true,
  options: { output: { type: 'string' } },
});
const files = await packageDesktop(targets, values.output && resolve(values.output));
for (const file of files) console.log(file);
