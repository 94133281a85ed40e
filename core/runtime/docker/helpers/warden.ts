import type { RunEngine } from '../engine/labels.ts';
import { createHelper, type Helper, startHelper } from './helper-container.ts';

// It finds processes by their cgroup at the last moment, since an id noted earlier may be reused.
const KILL_AT_END_OF_INPUT = `
containers=$(cat)
[ -n "$containers" ] || exit 0
for found in $(cd /proc && grep -lsF "$containers" [0-9]*/cgroup); do kill -9 "\${found%/*}"; done`;

/**
 * Stops a run's containers when its owner's connection to the engine closes, as it does however the
 * owner dies. An owner that only stands still keeps the connection, and so its range.
 */
export class Warden {
  readonly #helper: Helper;

  private constructor(helper: Helper) {
    this.#helper = helper;
  }

  static async start(engine: RunEngine, toolsImage: string): Promise<Warden> {
    const container = await createHelper(engine, {
      role: 'warden',
      image: toolsImage,
      argv: ['/bin/sh', '-c', KILL_AT_END_OF_INPUT],
      capabilities: ['KILL'],
      host: {
        ReadonlyRootfs: true,
        CpuShares: 65_536,
        PidMode: 'host',
        CgroupnsMode: 'private',
        SecurityOpt: ['label=disable', 'no-new-privileges'],
      },
    });
    return new Warden(await startHelper(container, () => {}));
  }

  guard(containerId: string): void {
    // Anything shorter, such as an empty line, would match other processes too.
    if (!/^[0-9a-f]{64}$/.test(containerId))
      throw new Error(`${containerId} is no container's id.`);
    this.#helper.stdin.write(`${containerId}\n`);
  }
}
