import { StringDecoder } from 'node:string_decoder';
import pLimit from 'p-limit';
import type { BootOptions } from '../live-range.ts';
import { unknownGuest } from '../live-range.ts';
import type { Reporter } from '../run-context.ts';
import type { GuestSetup } from './containers/container-guest.ts';
import { ContainerGuest } from './containers/container-guest.ts';
import { readOnlyScript } from './containers/copied-files.ts';
import { networkSettingsScript } from './containers/network-settings.ts';
import { createVolumes } from './containers/volumes.ts';
import type { DockerGuest } from './docker-guest.ts';
import type { RunEngine } from './engine/labels.ts';
import type { Target } from './helpers/wiring-helper.ts';
import type { Fabric } from './network/fabric.ts';
import { WiringScripts, writableCgroup } from './network/wiring-scripts.ts';
import { createInOrder } from './start-order.ts';
import { VmGuest } from './vm/vm-guest.ts';
import { vmWiring } from './vm/vm-wiring.ts';

const STARTS_PER_CPU = 2;

type Mounted = Pick<GuestSetup, 'gateVolume' | 'volumes'>;

export interface RangeSetup extends BootOptions {
  toolsImage: string;
}

/** Creates a range's guests, as containers or VMs, and says how each is wired. */
export class RangeGuests {
  /** Where each was first found at its gate. */
  readonly targets = new Map<string, Target>();
  readonly #engine: RunEngine;
  readonly #reporter: Reporter;
  readonly #setup: RangeSetup;
  readonly #onRestart: (name: string) => void;
  readonly #guests = new Map<string, DockerGuest>();
  readonly #mounted = new Map<string, Mounted>();

  constructor(
    engine: RunEngine,
    reporter: Reporter,
    setup: RangeSetup,
    onRestart: (name: string) => void,
  ) {
    this.#engine = engine;
    this.#reporter = reporter;
    this.#setup = setup;
    this.#onRestart = onRestart;
  }

  get all(): DockerGuest[] {
    return [...this.#guests.values()];
  }

  get(name: string): DockerGuest {
    const guest = this.#guests.get(name);
    if (!guest) throw unknownGuest(this.#setup.plan, name);
    return guest;
  }

  /** Starts each as far as its gate. */
  async start(gateVolume: string, onGate: (name: string, target: Target) => void): Promise<void> {
    const { signal } = this.#reporter;
    // All at once they would starve the fabric and the captures, and then all end together.
    const inTurn = pLimit(this.#engine.info.NCPU * STARTS_PER_CPU);
    const volumes = await createVolumes(this.#engine, this.#reporter, this.#setup);
    await createInOrder(this.#setup.plan, this.#setup.containers, (name) =>
      inTurn(async () => {
        signal.throwIfAborted();
        const guest = await this.#create(name, { gateVolume, volumes: volumes.get(name) });
        signal.throwIfAborted();
        const target = await guest.start();
        this.targets.set(name, target);
        onGate(name, target);
      }),
    );
  }

  /** A second one from the same image, of which neither the record nor the run's events hear. */
  copyOf(name: string): Promise<DockerGuest> {
    const reporter = { ...this.#reporter, emit: () => {} };
    const unheard = new RangeGuests(
      this.#engine,
      reporter,
      { ...this.#setup, recorder: undefined },
      () => {},
    );
    return unheard.#create(name, this.#mounted.get(name) as Mounted, `${name}.copy`);
  }

  wiringScript(fabric: Fabric, name: string, target: Target): string {
    const { plan, containers } = this.#setup;
    const guest = this.get(name);
    const scripts = new WiringScripts(plan, fabric);
    if (guest.plan.kind === 'vm') return vmWiring(scripts, fabric.devices, guest.plan, target);
    const cgroup = guest.bootsSystemd
      ? writableCgroup(target, this.#engine.info.CgroupVersion)
      : '';
    const settings = containers.get(name)?.settings;
    return [
      scripts.guest(guest.plan, target),
      settings ? networkSettingsScript(plan, guest.plan, target, settings) : '',
      readOnlyScript(target, settings?.mounts),
      cgroup,
    ].join('\n');
  }

  /** A VM asks for its own. */
  leaseScript(fabric: Fabric, name: string, target: Target): string {
    const { plan } = this.get(name);
    return plan.kind === 'vm'
      ? ''
      : new WiringScripts(this.#setup.plan, fabric).leases(plan, target);
  }

  async #create(name: string, mounted: Mounted, ownName = name): Promise<DockerGuest> {
    const { plan, images, draws } = this.#setup;
    const guestPlan = plan.guests.find((guest) => guest.name === name);
    const image = images.get(name);
    if (!guestPlan || !image) throw new Error(`The guest "${name}" has no image.`);
    const decoder = new StringDecoder('utf8');
    const setup = {
      plan: { ...guestPlan, name: ownName },
      image,
      draws: name === plan.foothold.guest ? undefined : draws,
      onConsole: (bytes: Buffer): void => {
        this.#setup.recorder?.console(name, bytes);
        this.#reporter.emit({ type: 'log', source: 'console', name, text: decoder.write(bytes) });
      },
    };
    const guest =
      guestPlan.kind === 'vm'
        ? await VmGuest.create(this.#engine, this.#reporter, {
            ...setup,
            range: plan,
            onSession: async (session) =>
              this.#setup.recorder?.observers.agentConnected(name, session),
          })
        : await ContainerGuest.create(this.#engine, this.#reporter, {
            ...setup,
            ...mounted,
            container: this.#setup.containers.get(name),
            networkOwner: guestPlan.network_of && this.targets.get(guestPlan.network_of)?.id,
            onRestart: () => this.#onRestart(name),
          });
    this.#guests.set(name, guest);
    this.#mounted.set(name, mounted);
    return guest;
  }
}
