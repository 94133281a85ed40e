import { resolve } from 'node:path';
import type { DrawnStep } from '../../model/definition/path-schema.ts';
import type { Size } from '../../model/path/compose-path.ts';
import { generateRange } from '../../model/path/generate.ts';
import { findYaml } from '../range/load.ts';
import { shippedSteps } from '../range/steps.ts';
import { asNewFiles, inTheWay, writeAll } from './create-range.ts';

export interface Generated {
  name: string;
  folder: string;
  steps: Pick<DrawnStep, 'step' | 'from' | 'to' | 'goal'>[];
}

/** Writes a generated range into a folder: all of it or nothing, and over no file. */
export async function generateInto(path: string, seed: number, size: Size): Promise<Generated> {
  const folder = resolve(path);
  const { name, files, steps } = generateRange(await shippedSteps(), seed, size);
  const existing = await findYaml(folder, 'range');
  if (existing) throw inTheWay(existing);
  await writeAll(folder, asNewFiles(files));
  return {
    name,
    folder,
    steps: steps.map(({ step, from, to, goal }) => ({ step, from, to, goal })),
  };
}
