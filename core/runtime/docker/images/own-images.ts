/** Images that a user makes and names. */

import { StudioError } from '../../../base/errors.ts';
import { catalogNames } from '../../images/catalog.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { deriveImage } from './derive.ts';
import { vmImageOf } from './disks/vm-image.ts';
import { ImageMaker } from './image-maker.ts';

export async function requireOwnName(name: string): Promise<void> {
  if (/^[a-z0-9]+([._-][a-z0-9]+)*$/.test(name) && !(await catalogNames()).includes(name)) return;
  const hint = "Use lowercase letters, digits and hyphens, and not one of the catalog's names.";
  throw new StudioError('image-reference-invalid', `"${name}" cannot name a new image.`, hint);
}

/** Gives the new image's digest. */
export async function deriveFrom(
  engine: RunEngine,
  reporter: Reporter,
  from: string,
  derivation: Parameters<typeof deriveImage>[3],
): Promise<string> {
  const { name } = derivation;
  const maker = new ImageMaker(engine, reporter);
  const base = await maker.ensure(from);
  if (vmImageOf(base.config)) {
    const message = `"${from}" is a VM's disk, and only a container image can be derived from.`;
    throw new StudioError('image-needs-vm', message, 'Change it with recipes, in a build.');
  }
  await reporter.stage('image', { image: name }, () =>
    deriveImage(engine, reporter, base.id, derivation),
  );
  return (await maker.ensure(name)).id;
}
