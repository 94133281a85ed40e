import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { listFolder } from '../../core/base/files.ts';
import { shippedPath } from '../../core/base/installation.ts';
import { readRecipe } from '../../core/build/recipe-bundle.ts';
import { catalogImage } from '../../core/runtime/images/catalog.ts';
import { code, codeList, table } from './markdown.ts';
import { productPaths } from './sources.ts';

export async function recipesTable(): Promise<string> {
  const rows = productPaths('recipes/*/recipe.yaml').map(async (path) => {
    const { name, description, inputs } = await readRecipe(shippedPath(path, '..'));
    const names = Object.entries(inputs).map(([input, declared]) =>
      declared.default === undefined ? `**${code(input)}**` : code(input),
    );
    return [code(name), description, names.join(', ')];
  });
  return table(['Recipe', 'Sets up', 'Inputs (required in bold)'], await Promise.all(rows));
}

export async function stepNames(): Promise<string> {
  const byGift = new Map<string, string[]>();
  for (const name of (await listFolder(shippedPath('recipes', 'steps'))).sort()) {
    const text = await readFile(shippedPath('recipes', 'steps', name, 'step.yaml'), 'utf8');
    const { gives } = parse(text) as { gives: string };
    byGift.set(gives, [...(byGift.get(gives) ?? []), name]);
  }
  return [...byGift].map(([gives, names]) => `- **${gives}:** ${codeList(names)}`).join('\n');
}

export async function imagePackages(): Promise<string> {
  const sections = ['debian', 'debian-server', 'attack', 'tools'].map(async (name) => {
    const packages = (await catalogImage(name))?.packages ?? [];
    return `### ${code(name)}\n\n${codeList(packages)}`;
  });
  return (await Promise.all(sections)).join('\n\n');
}
