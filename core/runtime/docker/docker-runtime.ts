/**
 * Ranges on a Docker engine. engine/ finds and reaches one, and images/ fills it. A `DockerRange`
 * makes the bridges (network/), the guests (containers/ and vm/) and what watches them (observers/),
 * and probes/ tries it from outside. All the rest is done by small containers of ours (helpers/).
 */

import type { StudioError } from '../../base/errors.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { BootOptions, LiveRange } from '../live-range.ts';
import type { RunContext } from '../run-context.ts';
import type { FarOwners, LossWatch, RangeRuntime } from '../runtime.ts';
import { requireFits } from './admission.ts';
import type { Engine } from './engine/connect.ts';
import { forRun, homeId, LABEL } from './engine/labels.ts';
import { watchEngine } from './engine/liveness.ts';
import { removeLabelled } from './engine/teardown.ts';
import { DockerImageStore } from './images/docker-image-store.ts';
import { TOOLS_IMAGE } from './images/find-image.ts';
import { ImageMaker } from './images/image-maker.ts';

export class DockerRuntime implements RangeRuntime {
  readonly address: string;
  readonly imageStore: DockerImageStore;
  readonly farOwners: FarOwners | undefined;
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.address = engine.address;
    this.imageStore = new DockerImageStore(engine);
    this.#engine = engine;
    const { farSocket } = engine;
    const load = () => import('./far-owners.ts');
    this.farOwners = !farSocket
      ? undefined
      : {
          start: async (run, { images }) =>
            (await (await load()).startOwner(forRun(engine, run), run, farSocket))
              ? images
              : undefined,
          connect: async (id) => (await load()).connectToOwner(engine, id),
        };
  }

  requireFits(plan: Plan): void {
    requireFits(this.#engine, plan);
  }

  async createRange(run: RunContext, options: BootOptions): Promise<LiveRange> {
    const engine = forRun(this.#engine, run);
    // Loaded only now, since most verbs boot nothing.
    const [{ DockerRange }, tools] = await Promise.all([
      import('./docker-range.ts'),
      new ImageMaker(engine, run).ensure(TOOLS_IMAGE),
    ]);
    return new DockerRange(engine, run, { ...options, toolsImage: tools.id });
  }

  async listRuns(): Promise<{ id: string; project: string }[]> {
    const { docker } = this.#engine;
    const filters = { label: [`${LABEL.home}=${homeId()}`] };
    const containers = await docker.listContainers({ all: true, filters });
    const volumes = (await docker.listVolumes({ filters })).Volumes ?? [];
    const projects = new Map(
      [...containers, ...volumes].map(({ Labels }) => [
        Labels[LABEL.ownerOf] ?? Labels[LABEL.run],
        Labels[LABEL.project],
      ]),
    );
    return [...projects].map(([id = '', project = '']) => ({ id, project }));
  }

  async removeRun(id: string): Promise<void> {
    // First, or it could go on creating things.
    if (this.farOwners) await this.removeOwner(id);
    await removeLabelled(this.#engine, LABEL.run, id);
  }

  removeOwner(id: string): Promise<void> {
    return removeLabelled(this.#engine, LABEL.ownerOf, id);
  }

  watch(onLost: (lost: StudioError) => void): LossWatch {
    return watchEngine(this.#engine, onLost);
  }
}
