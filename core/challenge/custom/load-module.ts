import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { compileFunction } from 'node:vm';
import { transform } from 'sucrase';
import { decodeText } from '../../definition/decode.ts';

/** Runs a TypeScript module, and those that it imports, on a Node that cannot strip types itself. */
export function loadModule(file: string, loaded = new Map<string, object>()): object {
  const known = loaded.get(file);
  if (known) return known;
  const { code } = transform(decodeText(readFileSync(file)).text, {
    transforms: ['typescript', 'imports'],
    disableESTransforms: true,
    filePath: file,
  });
  const nodeRequire = createRequire(file);
  const load = (id: string): unknown =>
    /^\..*\.ts$/.test(id) ? loadModule(nodeRequire.resolve(id), loaded) : nodeRequire(id);
  const scope = { exports: {}, require: load, __filename: file, __dirname: dirname(file) };
  loaded.set(file, scope.exports);
  compileFunction(code, Object.keys(scope), { filename: file })(...Object.values(scope));
  return scope.exports;
}
