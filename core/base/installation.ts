import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const thisFile = fileURLToPath(import.meta.url);
const runsFromSource = thisFile.endsWith('.ts');

function findPackageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, 'package.json')) || dirname(folder) === folder;
  return isRoot ? folder : findPackageRoot(dirname(folder));
}

const packageRoot = findPackageRoot(dirname(thisFile));
// Only Electron can read inside its archive, and recipes are run by a shell.
const shippedRoot = packageRoot.endsWith('.asar') ? dirname(packageRoot) : packageRoot;

/** A file that ships with the product, such as `examples/dmz-pivot` or `recipes`. */
export function shippedPath(...segments: string[]): string {
  return join(shippedRoot, ...segments);
}

/** A product of `scripts/build.ts`, such as `renderer/index.html`. */
export function builtPath(...segments: string[]): string {
  if (!runsFromSource) return join(dirname(thisFile), '..', ...segments);
  return join(process.env.RANGE_STUDIO_DIST ?? shippedPath('dist'), ...segments);
}

/** The script of a worker or child process: `<name>.worker.ts` beside the caller, or its bundle. */
export function workerPath(callerUrl: string, name: string): string {
  const extension = runsFromSource ? 'ts' : 'cjs';
  return join(dirname(fileURLToPath(callerUrl)), `${name}.worker.${extension}`);
}
