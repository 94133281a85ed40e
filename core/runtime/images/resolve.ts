import { StudioError } from '../../errors.ts';
import { statePath } from '../../folders.ts';
import { withLock } from '../../lock.ts';
import type { Plan, PlanGuest } from '../../plan/types.ts';
import { allFinished } from '../../waiting.ts';
import { type Engine, statusOf } from '../engine/connect.ts';
import type { Workplace } from '../workplace.ts';
import { type CatalogImage, catalogImage } from './catalog.ts';
import type { ImageConfig } from './commit.ts';
import { DEBIAN_BASE, ensureDebianBase } from './debian-base.ts';
import { deriveImage } from './derive.ts';
import { pullImage } from './pull.ts';

export interface Image {
  /** The engine's content digest, `sha256:…`. */
  id: string;
  config: ImageConfig;
  /** For a captured guest, the image that its build started from. */
  name?: string;
}

export const TOOLS_IMAGE = 'tools';

/** Two images with one parent must report its stage once. */
const inProgress = new WeakMap<Workplace, Map<string, Promise<Image>>>();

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
export function findGuestImage(engine: Engine, guest: PlanGuest): Promise<Image | undefined> {
  return findImage(engine, guest.image.name);
}

async function baseOf(place: Workplace, { name, from }: CatalogImage): Promise<string> {
  if (from === DEBIAN_BASE) {
    return withLock(
      statePath('locks', 'debian-base'),
      () => ensureDebianBase(place, name),
      place.signal,
    );
  }
  if (await catalogImage(from)) return (await ensureImage(place, from)).id;
  if (!(await findImage(place.engine, from))) await pullImage(place, name, from);
  return from;
}

/** The image, built from the catalog or pulled if the engine does not have it yet. */
export async function ensureImage(place: Workplace, name: string): Promise<Image> {
  const present = await findImage(place.engine, name);
  if (present) return present;
  if (!isReference(name)) {
    throw new StudioError(
      'image-reference-invalid',
      `"${name}" is neither a catalog image nor an OCI reference.`,
      'Use a name from `range-studio images list`, or a reference such as nginx:1.27.',
    );
  }
  const building = inProgress.get(place) ?? new Map<string, Promise<Image>>();
  inProgress.set(place, building);
  if (!building.has(name)) building.set(name, obtain(place, name));
  return building.get(name) as Promise<Image>;
}

/** The image of each guest, by the guest's name. The run's own tools are fetched alongside. */
export async function ensureGuestImages(
  place: Workplace,
  guests: PlanGuest[],
): Promise<Map<string, Image>> {
  const names = [...new Set([TOOLS_IMAGE, ...guests.map(({ image }) => image.name)])];
  const images = await allFinished(names.map((name) => ensureImage(place, name)));
  return new Map(
    guests.map(({ name, image }) => [name, images[names.indexOf(image.name)] as Image]),
  );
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

function obtain(place: Workplace, name: string): Promise<Image> {
  return place.stage('image', { image: name }, async () => {
    const definition = await catalogImage(name);
    if (definition) {
      const base = await baseOf(place, definition);
      const derive = async (): Promise<void> => {
        if (!(await findImage(place.engine, name))) await deriveImage(place, base, definition);
      };
      await withLock(statePath('locks', `image-${name}`), derive, place.signal);
    } else {
      await pullImage(place, name, name);
    }
    const image = await findImage(place.engine, name);
    if (image) return image;
    throw new StudioError('image-not-in-cache', `The image "${name}" vanished.`, 'Try again.');
  });
}
