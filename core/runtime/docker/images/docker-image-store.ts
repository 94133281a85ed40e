import type { Readable } from 'node:stream';
import type { PlanGuest } from '../../../model/plan/types.ts';
import type { DockerfileBuild } from '../../images/dockerfile.ts';
import type { Image } from '../../images/image.ts';
import type { ImageStore, StoredImage } from '../../images/image-store.ts';
import type { RunContext } from '../../run-context.ts';
import type { Engine } from '../engine/connect.ts';
import { statusOf, unlessNotFound } from '../engine/connect.ts';
import { forRun } from '../engine/labels.ts';
import { dial } from '../engine/streams.ts';
import { bootableTag } from './disks/bootable.ts';
import { RUNNER_IMAGE, vmImageOf } from './disks/vm-image.ts';
import { findImage } from './find-image.ts';
import { ImageMaker } from './image-maker.ts';
import { followProgress } from './pull.ts';

const OCI_ARCHITECTURES: Record<string, string> = { x86_64: 'amd64', aarch64: 'arm64' };

/** An engine's images, and the ways to take them out and put them in. */
export class DockerImageStore implements ImageStore {
  /** As OCI names it. */
  readonly architecture: string;
  /** With that store an image's id is its manifest's digest, and a load needs every layer. */
  readonly usesContainerd: boolean;
  readonly #engine: Engine;

  constructor(engine: Engine) {
    const { Architecture, DriverStatus } = engine.info;
    this.#engine = engine;
    this.architecture = OCI_ARCHITECTURES[Architecture] ?? Architecture;
    this.usesContainerd = (DriverStatus ?? []).some(([, value]) =>
      value.startsWith('io.containerd.snapshotter'),
    );
  }

  find(name: string): Promise<Image | undefined> {
    return findImage(this.#engine, name);
  }

  async findForGuest(guest: PlanGuest): Promise<Image | undefined> {
    const image = await this.find(guest.image.name);
    if (!image || guest.kind !== 'vm' || vmImageOf(image.config)) return image;
    const runner = await this.find(RUNNER_IMAGE);
    return runner && this.find(bootableTag(image.id, runner.id));
  }

  /** A catalog image, made if need be. */
  ensure(run: RunContext, name: string): Promise<Image> {
    return new ImageMaker(forRun(this.#engine, run), run).ensure(name);
  }

  ensureForGuests(
    run: RunContext,
    guests: PlanGuest[],
    builds: Map<string, DockerfileBuild>,
  ): Promise<Map<string, Image>> {
    return new ImageMaker(forRun(this.#engine, run), run).ensureForGuests(guests, builds);
  }

  async list({ name, labels = {} }: Parameters<ImageStore['list']>[0]): Promise<StoredImage[]> {
    const label = Object.entries(labels).map(([key, value]) =>
      value === true ? key : `${key}=${value}`,
    );
    const filters = { label, ...(name && { reference: [name] }) };
    const images = await this.#engine.docker.listImages({ filters });
    return images.map(({ Id, RepoTags, Labels, Size }) => ({
      id: Id,
      tags: (RepoTags ?? []).filter((tag) => !tag.startsWith('<none>')),
      labels: Labels ?? {},
      bytes: Size,
    }));
  }

  async ownBytes(id: string): Promise<number> {
    return (await unlessNotFound(this.#engine.docker.getImage(id).history()))?.[0]?.Size ?? 0;
  }

  async remove(name: string): Promise<boolean> {
    try {
      await this.#engine.docker.getImage(name).remove();
      return true;
    } catch (error) {
      if (statusOf(error) === 409 || statusOf(error) === 404) return false;
      throw error;
    }
  }

  /** The digests of its unpacked layers, from the bottom. Undefined when there is no such image. */
  async layersOf(name: string): Promise<string[] | undefined> {
    const image = await unlessNotFound(this.#engine.docker.getImage(name).inspect());
    return image && (image.RootFS.Layers ?? []);
  }

  /** The archive that `docker save` writes. */
  save(names: string[]): Promise<Readable> {
    const query = new URLSearchParams(names.map((name): [string, string] => ['names', name]));
    const statusCodes = { 200: true, 404: 'no such image', 500: 'server error' };
    // The client drops the last character of a path that has a query and no options.
    return dial(this.#engine.docker, { path: `/images/get?${query}&`, method: 'GET', statusCodes });
  }

  async load(archive: Readable, signal?: AbortSignal): Promise<void> {
    const options = { quiet: true, abortSignal: signal };
    await followProgress(await this.#engine.docker.loadImage(archive, options), () => {});
  }
}
