import { StudioError } from '../../../base/errors.ts';
import { withLock } from '../../../base/lock.ts';
import { lockPath } from '../../../base/state-paths.ts';
import { allFinished } from '../../../base/waiting.ts';
import type { PlanGuest } from '../../../model/plan/types.ts';
import { type CatalogImage, catalogImage } from '../../images/catalog.ts';
import type { DockerfileBuild } from '../../images/dockerfile.ts';
import type { Image } from '../../images/image.ts';
import type { Reporter } from '../../run-context.ts';
import { type Engine, statusOf, unlessNotFound } from '../engine/connect.ts';
import type { RunEngine } from '../engine/labels.ts';
import { DEBIAN_BASE, ensureDebianBase } from './debian-base.ts';
import { deriveImage } from './derive.ts';
import { bootableTag, makeBootable } from './disks/bootable.ts';
import { requireVmArchitecture } from './disks/runner.ts';
import { RUNNER_IMAGE, vmImageOf } from './disks/vm-image.ts';
import { buildDockerfile } from './dockerfile-build.ts';
import { pullImage } from './pull.ts';

export const TOOLS_IMAGE = 'tools';

/** Two images with one parent must report its stage once. */
const inProgress = new WeakMap<Reporter, Map<string, Promise<Image>>>();

const REFERENCE = /^[A-Za-z0-9][A-Za-z0-9._:/@-]*$/;

function isReference(name: string): boolean {
  // It becomes part of a URL, where `..` would name something other than an image.
  return REFERENCE.test(name) && !name.includes('..');
}

/** Looks a catalog name, local image or OCI reference up in the engine. It fetches nothing. */
export async function findImage(engine: Engine, name: string): Promise<Image | undefined> {
  if (!isReference(name)) return undefined;
  try {
    const reference = (await catalogImage(name))?.tag ?? name;
    const { Id, Config } = await engine.docker.getImage(reference).inspect();
    return { id: Id, config: Config ?? {} };
  } catch (error) {
    if (statusOf(error) === 404 || statusOf(error) === 400) return undefined;
    throw error;
  }
}

async function baseOf(
  engine: RunEngine,
  reporter: Reporter,
  { name, from }: CatalogImage,
): Promise<string> {
  if (from === DEBIAN_BASE) {
    return withLock(
      lockPath('debian-base'),
      () => ensureDebianBase(engine, reporter, name),
      reporter.signal,
    );
  }
  if (await catalogImage(from)) return (await ensureImage(engine, reporter, from)).id;
  if (!(await findImage(engine, from))) await pullImage(engine, reporter, name, from);
  return from;
}

/** The image, built from the catalog or pulled if the engine does not have it yet. */
export async function ensureImage(
  engine: RunEngine,
  reporter: Reporter,
  name: string,
): Promise<Image> {
  const present = await findImage(engine, name);
  if (present) return present;
  if (!isReference(name)) {
    throw new StudioError(
      'image-reference-invalid',
      `"${name}" is neither a catalog image nor an OCI reference.`,
      'Use a name from `range-studio images list`, or a reference such as nginx:1.27.',
    );
  }
  return once(reporter, name, () => obtain(engine, reporter, name));
}

function once(reporter: Reporter, key: string, make: () => Promise<Image>): Promise<Image> {
  const building = inProgress.get(reporter) ?? new Map<string, Promise<Image>>();
  inProgress.set(reporter, building);
  if (!building.has(key)) building.set(key, make());
  return building.get(key) as Promise<Image>;
}

/** The form of an image that a VM boots. An imported disk is its own. */
export async function ensureBootable(
  engine: RunEngine,
  reporter: Reporter,
  name: string,
): Promise<Image> {
  requireVmArchitecture(engine);
  const present = await findImage(engine, name);
  if (present && vmImageOf(present.config)) return present;
  const wanted = [name, RUNNER_IMAGE].map((each) => ensureImage(engine, reporter, each));
  const [image, runner] = (await allFinished(wanted)) as [Image, Image];
  if (vmImageOf(image.config)) return image;
  const tag = bootableTag(image.id, runner.id);
  const make = async (): Promise<Image> => {
    if (!(await findImage(engine, tag))) await makeBootable(engine, reporter, name, image, runner);
    return ensureImage(engine, reporter, tag);
  };
  const makeLocked = (): Promise<Image> =>
    reporter.stage('image', { image: `${name} (bootable)` }, () =>
      withLock(lockPath(`bootable-${tag.split(':')[1]}`), make, reporter.signal),
    );
  return (await findImage(engine, tag)) ?? once(reporter, tag, makeLocked);
}

/** What a Dockerfile makes. Its tag changes with its context, so an image of that name is current. */
async function ensureBuilt(
  engine: RunEngine,
  reporter: Reporter,
  source: DockerfileBuild,
): Promise<Image> {
  const { tag, guest, bases } = source.dockerfile;
  const build = async (): Promise<void> => {
    if (await findImage(engine, tag)) return;
    // Fetched here rather than by the builder, which would not honour RANGE_STUDIO_NEVER_PULL.
    const fetchBase = async (base: string): Promise<void> => {
      if (!isReference(base) || (await unlessNotFound(engine.docker.getImage(base).inspect())))
        return;
      await pullImage(engine, reporter, guest, base, `It is named in ${source.dockerfile.file}.`);
    };
    await allFinished(bases.map(fetchBase));
    await buildDockerfile(engine, reporter, source);
  };
  if (!(await findImage(engine, tag))) {
    await reporter.stage('image', { image: guest }, () =>
      withLock(lockPath(`dockerfile-${tag.split(':')[1]}`), build, reporter.signal),
    );
  }
  return ensureImage(engine, reporter, tag);
}

/** Only an imported disk can hold Windows, so there is nothing to fetch or make. */
async function windowsDisk(engine: Engine, { name, image }: PlanGuest): Promise<Image> {
  const found = await findImage(engine, image.name);
  const disk = found && vmImageOf(found.config);
  if (found && disk && !disk.source) return found;
  throw new StudioError(
    'windows-image-not-imported',
    `"${name}" runs Windows, and "${image.name}" is not an imported disk.`,
    `Run \`range-studio images import FILE --name ${image.name}\` with a qcow2 disk of your own.`,
    { details: { guest: name } },
  );
}

/** The image of each guest, by the guest's name. The run's own tools are fetched alongside. */
export async function ensureGuestImages(
  engine: RunEngine,
  reporter: Reporter,
  guests: PlanGuest[],
  builds: Map<string, DockerfileBuild>,
): Promise<Map<string, Image>> {
  const ensureFor = (guest: PlanGuest): Promise<Image> => {
    const build = builds.get(guest.image.name);
    if (build) return ensureBuilt(engine, reporter, build);
    if (guest.os === 'windows') return windowsDisk(engine, guest);
    return (guest.kind === 'vm' ? ensureBootable : ensureImage)(engine, reporter, guest.image.name);
  };
  const keyOf = ({ kind, os, image }: PlanGuest): string => `${kind} ${os} ${image.name}`;
  const distinct = [...new Map(guests.map((guest) => [keyOf(guest), guest])).values()];
  const images = await allFinished([
    ...distinct.map(ensureFor),
    ensureImage(engine, reporter, TOOLS_IMAGE),
  ]);
  const byKey = new Map(distinct.map((guest, index) => [keyOf(guest), images[index] as Image]));
  return new Map(guests.map((guest) => [guest.name, byKey.get(keyOf(guest)) as Image]));
}

function obtain(engine: RunEngine, reporter: Reporter, name: string): Promise<Image> {
  return reporter.stage('image', { image: name }, async () => {
    const definition = await catalogImage(name);
    if (definition) {
      const base = await baseOf(engine, reporter, definition);
      const derive = async (): Promise<void> => {
        if (!(await findImage(engine, name))) await deriveImage(engine, reporter, base, definition);
      };
      await withLock(lockPath(`image-${name}`), derive, reporter.signal);
    } else {
      await pullImage(engine, reporter, name, name);
    }
    const image = await findImage(engine, name);
    if (image) return image;
    throw new StudioError('image-not-in-cache', `The image "${name}" vanished.`, 'Try again.');
  });
}
