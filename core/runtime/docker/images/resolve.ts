import { StudioError } from '../../../base/errors.ts';
import { withLock } from '../../../base/lock.ts';
import { allFinished } from '../../../base/waiting.ts';
import type { Plan, PlanGuest } from '../../../model/plan/types.ts';
import { lockPath } from '../../../base/state-paths.ts';
import { type CatalogImage, catalogImage } from '../../images/catalog.ts';
import type { Image } from '../../images/image.ts';
import type { RunContext } from '../../run-context.ts';
import { type Engine, statusOf, unlessNotFound } from '../engine/connect.ts';
import { DEBIAN_BASE, ensureDebianBase } from './debian-base.ts';
import { deriveImage } from './derive.ts';
import { bootableTag, makeBootable } from './disks/bootable.ts';
import { requireVmArchitecture } from './disks/runner.ts';
import { RUNNER_IMAGE, vmImageOf } from './disks/vm-image.ts';
import { buildDockerfile, type DockerfileJob } from './dockerfile-build.ts';
import { pullImage } from './pull.ts';

export type { Image };

export const TOOLS_IMAGE = 'tools';

/** Two images with one parent must report its stage once. */
const inProgress = new WeakMap<RunContext, Map<string, Promise<Image>>>();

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

/** The image that a guest would boot, in the form for its kind. It fetches and builds nothing. */
export async function findGuestImage(engine: Engine, guest: PlanGuest): Promise<Image | undefined> {
  const image = await findImage(engine, guest.image.name);
  if (!image || guest.kind !== 'vm' || vmImageOf(image.config)) return image;
  const runner = await findImage(engine, RUNNER_IMAGE);
  return runner && findImage(engine, bootableTag(image.id, runner.id));
}

async function baseOf(place: RunContext, { name, from }: CatalogImage): Promise<string> {
  if (from === DEBIAN_BASE) {
    return withLock(lockPath('debian-base'), () => ensureDebianBase(place, name), place.signal);
  }
  if (await catalogImage(from)) return (await ensureImage(place, from)).id;
  if (!(await findImage(place.engine, from))) await pullImage(place, name, from);
  return from;
}

/** The image, built from the catalog or pulled if the engine does not have it yet. */
export async function ensureImage(place: RunContext, name: string): Promise<Image> {
  const present = await findImage(place.engine, name);
  if (present) return present;
  if (!isReference(name)) {
    throw new StudioError(
      'image-reference-invalid',
      `"${name}" is neither a catalog image nor an OCI reference.`,
      'Use a name from `range-studio images list`, or a reference such as nginx:1.27.',
    );
  }
  return once(place, name, () => obtain(place, name));
}

function once(place: RunContext, key: string, make: () => Promise<Image>): Promise<Image> {
  const building = inProgress.get(place) ?? new Map<string, Promise<Image>>();
  inProgress.set(place, building);
  if (!building.has(key)) building.set(key, make());
  return building.get(key) as Promise<Image>;
}

/** The form of an image that a VM boots. An imported disk is its own. */
export async function ensureBootable(place: RunContext, name: string): Promise<Image> {
  requireVmArchitecture(place);
  const present = await findImage(place.engine, name);
  if (present && vmImageOf(present.config)) return present;
  const wanted = [name, RUNNER_IMAGE].map((each) => ensureImage(place, each));
  const [image, runner] = (await allFinished(wanted)) as [Image, Image];
  if (vmImageOf(image.config)) return image;
  const tag = bootableTag(image.id, runner.id);
  const make = async (): Promise<Image> => {
    if (!(await findImage(place.engine, tag))) await makeBootable(place, name, image, runner);
    return ensureImage(place, tag);
  };
  const makeLocked = (): Promise<Image> =>
    place.stage('image', { image: `${name} (bootable)` }, () =>
      withLock(lockPath(`bootable-${tag.split(':')[1]}`), make, place.signal),
    );
  return (await findImage(place.engine, tag)) ?? once(place, tag, makeLocked);
}

/** What a Dockerfile makes. Its tag changes with its context, so an image of that name is current. */
async function ensureBuilt(place: RunContext, job: DockerfileJob): Promise<Image> {
  const { tag, guest, bases } = job.dockerfile;
  const build = async (): Promise<void> => {
    if (await findImage(place.engine, tag)) return;
    // Fetched here rather than by the builder, which would not honour RANGE_STUDIO_NEVER_PULL.
    const fetchBase = async (base: string): Promise<void> => {
      if (
        !isReference(base) ||
        (await unlessNotFound(place.engine.docker.getImage(base).inspect()))
      )
        return;
      await pullImage(place, guest, base, `It is named in ${job.dockerfile.file}.`);
    };
    await allFinished(bases.map(fetchBase));
    await buildDockerfile(place, job);
  };
  if (!(await findImage(place.engine, tag))) {
    await place.stage('image', { image: guest }, () =>
      withLock(lockPath(`dockerfile-${tag.split(':')[1]}`), build, place.signal),
    );
  }
  return ensureImage(place, tag);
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
  place: RunContext,
  guests: PlanGuest[],
  builds: Map<string, DockerfileJob>,
): Promise<Map<string, Image>> {
  const ensureFor = (guest: PlanGuest): Promise<Image> => {
    const build = builds.get(guest.image.name);
    if (build) return ensureBuilt(place, build);
    if (guest.os === 'windows') return windowsDisk(place.engine, guest);
    return (guest.kind === 'vm' ? ensureBootable : ensureImage)(place, guest.image.name);
  };
  const keyOf = ({ kind, os, image }: PlanGuest): string => `${kind} ${os} ${image.name}`;
  const distinct = [...new Map(guests.map((guest) => [keyOf(guest), guest])).values()];
  const images = await allFinished([...distinct.map(ensureFor), ensureImage(place, TOOLS_IMAGE)]);
  const byKey = new Map(distinct.map((guest, index) => [keyOf(guest), images[index] as Image]));
  return new Map(guests.map((guest) => [guest.name, byKey.get(keyOf(guest)) as Image]));
}

export function withDigests(
  plan: Plan,
  images: Map<string, Pick<Image, 'id' | 'name'> | undefined>,
): Plan {
  const guests = plan.guests.map((guest) => ({
    ...guest,
    image: {
      name: images.get(guest.name)?.name ?? guest.image.name,
      digest: images.get(guest.name)?.id ?? null,
    },
  }));
  return { ...plan, guests };
}

function obtain(place: RunContext, name: string): Promise<Image> {
  return place.stage('image', { image: name }, async () => {
    const definition = await catalogImage(name);
    if (definition) {
      const base = await baseOf(place, definition);
      const derive = async (): Promise<void> => {
        if (!(await findImage(place.engine, name))) await deriveImage(place, base, definition);
      };
      await withLock(lockPath(`image-${name}`), derive, place.signal);
    } else {
      await pullImage(place, name, name);
    }
    const image = await findImage(place.engine, name);
    if (image) return image;
    throw new StudioError('image-not-in-cache', `The image "${name}" vanished.`, 'Try again.');
  });
}
