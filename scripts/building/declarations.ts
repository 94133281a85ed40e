/** The library's types, as one file with only what `app/index.ts` leads to. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'rolldown';
import { dts } from 'rolldown-plugin-dts';
import { shippedPath } from '../../core/base/installation.ts';
import manifest from '../../package.json' with { type: 'json' };

// At every build it would say that it uses TypeScript 7, and that this is new.
const logger = { info() {}, warn() {}, error: console.error };

const isPackage = (id: string): boolean => /^(@|[a-z][\w-]+(:|\/|$))/.test(id);
const isInstalledForUsers = (id: string): boolean =>
  id.startsWith('node:') || (id.split('/')[0] ?? '') in manifest.dependencies;

export async function writeDeclarations(file: string): Promise<void> {
  const tsconfig = shippedPath('scripts', 'building', 'tsconfig.library.json');
  const { output } = await build({
    input: shippedPath('app', 'index.ts'),
    external: isPackage,
    treeshake: { moduleSideEffects: false },
    plugins: [dts({ cwd: shippedPath(), tsconfig, dtsOnly: true, logger })],
    checks: { bundlerTimings: false },
    write: false,
  });
  const [{ code, imports }] = output;
  const missing = imports.filter((id) => !isInstalledForUsers(id));
  if (missing.length > 0) {
    throw new Error(`app/index.ts exports types from ${missing.join(', ')}, which users lack.`);
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `/// <reference types="node" />\n${code}`);
}
