import { StudioError } from '../../../base/errors.ts';
import { withLock } from '../../../base/lock.ts';
import { lockPath } from '../../../base/state-paths.ts';
import { allFinished } from '../../../base/waiting.ts';
import type { PlanGuest } from '../../../model/plan/types.ts';
import type { CatalogImage } from '../../images/catalog.ts';
import { catalogImage } from '../../images/catalog.ts';
import type { DockerfileBuild } from '../../images/dockerfile.ts';
import type { Image } from '../../images/image.ts';
import type { Reporter } from '../../run-context.ts';
import type { Engine } from '../engine/connect.ts';
import { unlessNotFound } from '../engine/connect.ts';
import type { RunEngine } from '../engine/labels.ts';
import { DEBIAN_BASE, ensureDebianBase } from './debian-base.ts';
import { deriveImage } from './derive.ts';
import { bootableTag, makeBootable } from './disks/bootable.ts';
import { requireVmArchitecture } from './disks/runner.ts';
import { RUNNER_IMAGE, vmImageOf } from './disks/vm-image.ts';
import { buildDockerfile } from './dockerfile-build.ts';
import { findImage, isReference, TOOLS_IMAGE } from './find-image.ts';
import { pullImage } from './pull.ts';

/** Fetches and builds the images that an engine lacks. */
export class ImageMaker {
  readonly #engine: RunEngine;
  readonly #reporter: Reporter;
  /** Two images with one parent must report its stage once. */
  readonly #inProgress = new Map<string, Promise<Image>>();

  constructor(engine: RunEngine, reporter: Reporter) {
    this.#engine = engine;
    this.#reporter = reporter;
  }

  async #baseOf({ name, from }: CatalogImage): Promise<string> {
    if (from === DEBIAN_BASE) {
      return withLock(
        lockPath('debian-base'),
        () => ensureDebianBase(this.#engine, this.#reporter, name),
        this.#reporter.signal,
      );
    }
    if (await catalogImage(from)) return (await this.ensure(from)).id;
    if (!(await this.#find(from))) await pullImage(this.#engine, this.#reporter, name, from);
    return from;
  }

  /** The image, built from the catalog or pulled if the engine does not have it yet. */
  async ensure(name: string): Promise<Image> {
    const present = await this.#find(name);
    if (present) return present;
    if (!isReference(name)) {
      throw new StudioError(
        'image-reference-invalid',
        `"${name}" is neither a catalog image nor an OCI reference.`,
        'Use a name from `range-studio images list`, or a reference such as nginx:1.27.',
      );
    }
    return this.#once(name, () => this.#obtain(name));
  }

  #once(key: string, make: () => Promise<Image>): Promise<Image> {
    const image = this.#inProgress.get(key) ?? make();
    this.#inProgress.set(key, image);
    return image;
  }

  /** Has one process make an image, while the others that need it wait. */
  async #unlessPresent(lock: string, name: string, make: () => Promise<void>): Promise<void> {
    const makeIfAbsent = async (): Promise<unknown> => (await this.#find(name)) ?? make();
    await withLock(lockPath(lock), makeIfAbsent, this.#reporter.signal);
  }

  #find(name: string): Promise<Image | undefined> {
    return findImage(this.#engine, name);
  }

  /** The form of an image that a VM boots. An imported disk is its own. */
  async ensureBootable(name: string): Promise<Image> {
    requireVmArchitecture(this.#engine);
    const present = await this.#find(name);
    if (present && vmImageOf(present.config)) return present;
    const wanted = [name, RUNNER_IMAGE].map((each) => this.ensure(each));
    const [image, runner] = (await allFinished(wanted)) as [Image, Image];
    if (vmImageOf(image.config)) return image;
    const tag = bootableTag(image.id, runner.id);
    const make = (): Promise<Image> =>
      this.#reporter.stage('image', { image: `${name} (bootable)` }, async () => {
        await this.#unlessPresent(`bootable-${tag.split(':')[1]}`, tag, () =>
          makeBootable(this.#engine, this.#reporter, name, image, runner),
        );
        return this.ensure(tag);
      });
    return (await this.#find(tag)) ?? this.#once(tag, make);
  }

  /** What a Dockerfile makes. Its tag changes with its context, so an image of that name is current. */
  async #ensureBuilt(source: DockerfileBuild): Promise<Image> {
    const { tag, guest, bases } = source.dockerfile;
    const build = async (): Promise<void> => {
      // Fetched here rather than by the builder, which would not honour RANGE_STUDIO_NEVER_PULL.
      const fetchBase = async (base: string): Promise<void> => {
        if (
          !isReference(base) ||
          (await unlessNotFound(this.#engine.docker.getImage(base).inspect()))
        )
          return;
        await pullImage(
          this.#engine,
          this.#reporter,
          guest,
          base,
          `It is named in ${source.dockerfile.file}.`,
        );
      };
      await allFinished(bases.map(fetchBase));
      await buildDockerfile(this.#engine, this.#reporter, source);
    };
    if (!(await this.#find(tag))) {
      await this.#reporter.stage('image', { image: guest }, () =>
        this.#unlessPresent(`dockerfile-${tag.split(':')[1]}`, tag, build),
      );
    }
    return this.ensure(tag);
  }

  /** The image of each guest, by the guest's name. The run's own tools are fetched alongside. */
  async ensureForGuests(
    guests: PlanGuest[],
    builds: Map<string, DockerfileBuild>,
  ): Promise<Map<string, Image>> {
    const ensureFor = (guest: PlanGuest): Promise<Image> => {
      const build = builds.get(guest.image.name);
      if (build) return this.#ensureBuilt(build);
      if (guest.os === 'windows') return windowsDisk(this.#engine, guest);
      return guest.kind === 'vm'
        ? this.ensureBootable(guest.image.name)
        : this.ensure(guest.image.name);
    };
    const keyOf = ({ kind, os, image }: PlanGuest): string => `${kind} ${os} ${image.name}`;
    const distinct = [...new Map(guests.map((guest) => [keyOf(guest), guest])).values()];
    const images = await allFinished([...distinct.map(ensureFor), this.ensure(TOOLS_IMAGE)]);
    const byKey = new Map(distinct.map((guest, index) => [keyOf(guest), images[index] as Image]));
    return new Map(guests.map((guest) => [guest.name, byKey.get(keyOf(guest)) as Image]));
  }

  #obtain(name: string): Promise<Image> {
    return this.#reporter.stage('image', { image: name }, async () => {
      const definition = await catalogImage(name);
      if (definition) {
        const base = await this.#baseOf(definition);
        await this.#unlessPresent(`image-${name}`, name, () =>
          deriveImage(this.#engine, this.#reporter, base, definition),
        );
      } else {
        await pullImage(this.#engine, this.#reporter, name, name);
      }
      const image = await this.#find(name);
      if (image) return image;
      throw new StudioError('image-not-in-cache', `The image "${name}" vanished.`, 'Try again.');
    });
  }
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
