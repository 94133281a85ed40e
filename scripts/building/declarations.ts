/** The library's `.d.ts` files: those that `app/index.ts` leads to, and no others. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { shippedPath } from '../../core/installation.ts';

const ENTRY = join('app', 'index.d.ts');
const RELATIVE_IMPORT = /(?<=from |import\(|import )(['"])(\.[^'"]*)\.ts\1/g;

function emit(folder: string): void {
  const compiler = shippedPath('node_modules', 'typescript', 'bin', 'tsc');
  const project = shippedPath('scripts', 'building', 'tsconfig.library.json');
  execFileSync(process.execPath, [compiler, '-p', project, '--outDir', folder], {
    stdio: ['ignore', 2, 2],
  });
}

export function writeDeclarations(destination: string): void {
  const emitted = mkdtempSync(join(tmpdir(), 'range-studio-types-'));
  try {
    emit(emitted);
    rmSync(destination, { recursive: true, force: true });
    const wanted = new Set([ENTRY]);
    for (const file of wanted) {
      const text = readFileSync(join(emitted, file), 'utf8').replace(
        RELATIVE_IMPORT,
        (_match, _quote, path) => {
          wanted.add(join(dirname(file), `${path}.d.ts`));
          return `'${path}.js'`;
        },
      );
      const header = file === ENTRY ? '/// <reference types="node" />\n' : '';
      mkdirSync(dirname(join(destination, file)), { recursive: true });
      writeFileSync(join(destination, file), header + text);
    }
    // They describe a CommonJS bundle, and would otherwise count as modules, like their package.
    writeFileSync(join(destination, 'package.json'), '{ "type": "commonjs" }\n');
  } finally {
    rmSync(emitted, { recursive: true, force: true });
  }
}
