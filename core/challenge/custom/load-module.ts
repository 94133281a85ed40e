import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, sep } from 'node:path';
import { compileFunction } from 'node:vm';
import { transform } from 'sucrase';
import { decodeText } from '../../base/decode.ts';

/** Runs a TypeScript module, and those that it imports, on a Node that cannot strip types itself. */
export function loadModule(
  file: string,
  folder = dirname(file),
  loaded = new Map<string, object>(),
): object {
  const known = loaded.get(file);
  if (known) return known;
  const { code } = transform(decodeText(readFileSync(file)).text, {
    transforms: ['typescript', 'imports'],
    disableESTransforms: true,
    filePath: file,
  });
  const nodeRequire = createRequire(file);
  const load = (id: string): unknown => {
    if (!id.startsWith('.')) return nodeRequire(id);
    const imported = nodeRequire.resolve(id);
    // A proof's key and a bundle cover that folder, and nothing beside it.
    if (!imported.startsWith(folder + sep))
      throw new Error(`it imports ${id}, which is outside ${folder}`);
    return id.endsWith('.ts') ? loadModule(imported, folder, loaded) : nodeRequire(id);
  };
  const scope = { exports: {}, require: load, __filename: file, __dirname: dirname(file) };
  loaded.set(file, scope.exports);
  compileFunction(code, Object.keys(scope), { filename: file })(...Object.values(scope));
  return scope.exports;
}
