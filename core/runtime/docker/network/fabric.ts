import type Docker from 'dockerode';
import { allFinished } from '../../../base/waiting.ts';
import type { Plan } from '../../../model/plan/types.ts';
import { memoryClaimMb } from '../admission.ts';
import type { RunEngine } from '../engine/labels.ts';
import { LABEL } from '../engine/labels.ts';
import { createHelper } from '../helpers/helper-container.ts';
import { type HelperShell, openShell } from '../helpers/helper-shell.ts';
import { Warden } from '../helpers/warden.ts';
import { type Target, targetOf } from '../helpers/wiring-helper.ts';
import { Devices } from './devices.ts';
import { PortGuards } from './port-guards.ts';

/** The container whose network namespace holds a run's bridges. Their captures and canaries run in it. */
export interface Fabric {
  target: Target;
  /** It ends with its input, and takes the fabric with it. So that lasts as long as its owner. */
  shell: HelperShell;
  devices: Devices;
  guards: PortGuards;
  warden: Warden;
  gateVolume: string;
}

export interface UnstartedFabric {
  container: Docker.Container;
  gateVolume: string;
}

/** Its label holds the run's claim on memory. Mounting the gate volume here fills it from the image. */
export async function createFabric(
  engine: RunEngine,
  plan: Plan,
  toolsImage: string,
): Promise<UnstartedFabric> {
  const gateVolume = `${engine.runId}-gate`;
  await engine.docker.createVolume({ Name: gateVolume, Labels: engine.labels });
  const labels = { ...engine.labels, [LABEL.memory]: String(memoryClaimMb(engine, plan)) };
  const container = await createHelper(
    { ...engine, labels },
    {
      role: 'fabric',
      image: toolsImage,
      argv: ['/bin/sh'],
      // tcpdump becomes another user, and is then sent signals.
      capabilities: ['NET_RAW', 'SETUID', 'SETGID', 'KILL'],
      host: { Mounts: [{ Type: 'volume', Source: gateVolume, Target: '/gate' }] },
    },
  );
  return { container, gateVolume };
}

export async function startFabric(
  engine: RunEngine,
  { container, gateVolume }: UnstartedFabric,
  { plan, toolsImage }: { plan: Plan; toolsImage: string },
): Promise<Fabric> {
  const warden = Warden.start(engine, toolsImage);
  const shell = openShell(container);
  await allFinished<unknown>([warden, shell]);
  const devices = new Devices(plan);
  const guards = new PortGuards(plan, devices);
  const target = await targetOf(container);
  return { target, shell: await shell, devices, guards, warden: await warden, gateVolume };
}
