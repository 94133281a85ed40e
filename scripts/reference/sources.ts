import { globSync, readFileSync } from 'node:fs';
import { shippedPath } from '../../core/base/installation.ts';

const NOT_PRODUCT = /\.test\.|(^|[\\/])(testing|fixtures)[\\/]/;

/** The product's files that the patterns match, in a fixed order. */
export function productPaths(...patterns: string[]): string[] {
  return globSync(patterns, { cwd: shippedPath() })
    .filter((path) => !NOT_PRODUCT.test(path))
    .sort();
}

export function productSources(...patterns: string[]): string[] {
  return productPaths(...patterns).map((path) => readFileSync(shippedPath(path), 'utf8'));
}
