import type Docker from 'dockerode';
import { allFinished } from '../../../base/waiting.ts';
import type { Plan } from '../../../model/plan/types.ts';
import type { RunContext } from '../../run-context.ts';
import { memoryClaimMb } from '../admission.ts';
import { LABEL } from '../engine/labels.ts';
import { createHelper, startHelper } from '../helpers/helper-container.ts';
import { Warden } from '../helpers/warden.ts';
import { type Target, targetOf } from '../helpers/wiring-helper.ts';
import { Devices } from './devices.ts';

/** The container whose network namespace holds a run's bridges. */
export interface Fabric {
  target: Target;
  devices: Devices;
  warden: Warden;
}

export interface UnstartedFabric {
  container: Docker.Container;
  gateVolume: string;
}

/** Its label holds the run's claim on memory. Mounting the gate volume here fills it from the image. */
export async function createFabric(
  place: RunContext,
  plan: Plan,
  toolsImage: string,
): Promise<UnstartedFabric> {
  const gateVolume = `${place.labels[LABEL.run]}-gate`;
  await place.engine.docker.createVolume({ Name: gateVolume, Labels: place.labels });
  const labels = { ...place.labels, [LABEL.memory]: String(memoryClaimMb(place.engine, plan)) };
  const container = await createHelper(
    { ...place, labels },
    {
      role: 'fabric',
      image: toolsImage,
      argv: ['/bin/sh'],
      capabilities: ['NET_RAW'],
      host: { Mounts: [{ Type: 'volume', Source: gateVolume, Target: '/gate' }] },
    },
  );
  return { container, gateVolume };
}

export async function startFabric(
  place: RunContext,
  { container }: UnstartedFabric,
  { plan, toolsImage }: { plan: Plan; toolsImage: string },
): Promise<Fabric> {
  const warden = Warden.start(place, toolsImage);
  // Its shell only waits for the end of its input, and so lasts as long as its owner.
  await allFinished<unknown>([warden, startHelper(container, () => {})]);
  return { target: await targetOf(container), devices: new Devices(plan), warden: await warden };
}
