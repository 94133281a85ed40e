import { readFileSync } from 'node:fs';
import { shippedPath } from '../../base/installation.ts';

/** `docs/formats.md` describes these. Paths are from `vectors/`. */
export interface Vector {
  path: string;
  key?: string;
  timestamp_root?: string;
  seals?: Record<string, string>;
  head?: string;
  result: string;
  problem?: string;
}

export const vectorPath = (...parts: string[]) => shippedPath('vectors', ...parts);
export const readVectors = (): Vector[] =>
  JSON.parse(readFileSync(vectorPath('vectors.json'), 'utf8')).vectors;

/** For `range-studio`, from its verb on. */
export function commandFor(
  { path, key, timestamp_root, seals = {}, head }: Vector,
  locate = vectorPath,
): string[] {
  const isReceipt = path.endsWith('.json');
  return [
    ...[isReceipt ? 'receipt' : 'evidence', 'verify', locate(path), '--json'],
    ...(key ? [isReceipt ? '--key' : '--pub', locate(key)] : []),
    ...(timestamp_root ? ['--timestamp-root', locate(timestamp_root)] : []),
    ...Object.entries(seals).flatMap((pair) => ['--expect-seal', pair.join('=')]),
    ...(head ? ['--expect-head', head] : []),
  ];
}

export const problemKinds = (report): string[] =>
  [...(report?.problems ?? []), ...(report?.record?.problems ?? [])].map(({ kind }) => kind);
