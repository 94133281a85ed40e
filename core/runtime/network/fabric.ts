import type Docker from 'dockerode';
import type { Plan } from '../../plan/types.ts';
import { createHelper } from '../helper-container.ts';
import { type HelperShell, openShell } from '../helper-shell.ts';
import { LABEL } from '../labels.ts';
import { CANARY_ETHERTYPE } from '../recording/pcap-cutter.ts';
import type { Workplace } from '../workplace.ts';
import { Devices } from './devices.ts';
import { type Target, targetOf } from './wiring-helper.ts';

/** The container whose network namespace holds a run's bridges. */
export interface Fabric {
  target: Target;
  devices: Devices;
  /** Sends a frame that the segment's capture sees and no guest does. `text` is ASCII. */
  sendCanary(network: string, text: string): Promise<void>;
}

export interface UnstartedFabric {
  container: Docker.Container;
  gateVolume: string;
}

/** Its label holds the run's claim on memory. Mounting the gate volume here fills it from the image. */
export async function createFabric(
  place: Workplace,
  plan: Plan,
  toolsImage: string,
): Promise<UnstartedFabric> {
  const gateVolume = `${place.labels[LABEL.run]}-gate`;
  await place.engine.docker.createVolume({ Name: gateVolume, Labels: place.labels });
  const labels = { ...place.labels, [LABEL.memory]: String(plan.totals.memory_mb) };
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

function canaryScript(devices: Devices, network: string, text: string): string {
  // A frame for the bridge's own address is captured on its way out and forwarded to no port.
  const mac = devices.bridgeMac(network).replaceAll(':', '');
  const header = Buffer.from(`${mac}${mac}${CANARY_ETHERTYPE.toString(16)}`, 'hex');
  const octal = [...header, ...Buffer.from(text)].map(
    (byte) => `\\${byte.toString(8).padStart(3, '0')}`,
  );
  return `printf '${octal.join('')}' | socat -u - INTERFACE:${devices.bridge(network)}`;
}

export async function startFabric({ container }: UnstartedFabric, plan: Plan): Promise<Fabric> {
  const shell: HelperShell = await openShell(container);
  const devices = new Devices(plan);
  return {
    target: await targetOf(container),
    devices,
    sendCanary: async (network, text) =>
      void (await shell.run(canaryScript(devices, network, text))),
  };
}
