import type { Channel } from '../../channel/channel.ts';
import { GATE_FOLDER } from '../../channel/gate-tools.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper, startHelper } from '../helpers/helper-container.ts';
import { ImageMaker } from '../images/image-maker.ts';
import { ContainerChannel } from './container-channel.ts';

/** It has the bash, Python, curl and ssh that a recipe would expect of a Linux machine. */
const WORKBENCH_IMAGE = 'debian';

/** It is on none of the range's networks, and lasts until the range is removed or its owner dies. */
export async function startWorkbench(
  engine: RunEngine,
  reporter: Reporter,
  { gateVolume, uplinkNetwork }: { gateVolume: string; uplinkNetwork: string | undefined },
): Promise<Channel> {
  const image = await new ImageMaker(engine, reporter).ensure(WORKBENCH_IMAGE);
  // A private engine has no bridge, and is on the machine where recipes would otherwise run.
  const network = uplinkNetwork ?? (engine.isPrivate ? 'host' : 'bridge');
  const container = await createHelper(engine, {
    role: 'workbench',
    image: image.id,
    argv: ['/bin/sh'],
    network: network === 'none' ? undefined : network,
    host: {
      CapDrop: ['NET_RAW', 'MKNOD'],
      Mounts: [{ Type: 'volume', Source: gateVolume, Target: GATE_FOLDER, ReadOnly: true }],
    },
  });
  await startHelper(container, () => {});
  return new ContainerChannel('the recipes’ container', container);
}
