import type Docker from 'dockerode';
import { allFinished } from '../../../base/waiting.ts';
import type { Plan } from '../../../model/plan/types.ts';
import { memoryClaimMb } from '../admission.ts';
import type { RunEngine } from '../engine/labels.ts';
import { LABEL } from '../engine/labels.ts';
import { createHelper, startHelper } from '../helpers/helper-container.ts';
import { HelperPrograms } from '../helpers/helper-programs.ts';
import { perlScript } from '../helpers/helper-script.ts';
import { type HelperShell, shellOf } from '../helpers/helper-shell.ts';
import { Warden } from '../helpers/warden.ts';
import { type Target, targetOf } from '../helpers/wiring-helper.ts';
import { Devices } from './devices.ts';
import { PortGuards } from './port-guards.ts';

/** The container whose network namespace holds a run's bridges. Their captures and canaries run in it. */
export interface Fabric {
  target: Target;
  /** They end with the owner's connection, and so does the fabric. */
  programs: HelperPrograms;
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
      argv: await perlScript('programs'),
      // tcpdump becomes another user, and is then sent signals.
      capabilities: ['NET_RAW', 'SETUID', 'SETGID', 'KILL'],
      // Guests that flood must not take the processor from their capture.
      host: {
        CpuShares: 65_536,
        Mounts: [{ Type: 'volume', Source: gateVolume, Target: '/gate' }],
      },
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
  const opened = HelperPrograms.open((onOutput) => startHelper(container, onOutput));
  await allFinished<unknown>([warden, opened]);
  const programs = await opened;
  const shell = await shellOf((onOutput) => programs.start(['/bin/sh'], onOutput));
  const devices = new Devices(plan);
  const guards = new PortGuards(plan, devices);
  const target = await targetOf(container);
  return { target, programs, shell, devices, guards, warden: await warden, gateVolume };
}
