import { StringDecoder } from 'node:string_decoder';
import { StudioError } from '../../base/errors.ts';
import { allFinished, atMost, deferred } from '../../base/waiting.ts';
import type { Plan, PlanNetwork } from '../../model/plan/types.ts';
import type { Guest } from '../guest.ts';
import type { GuestContainers } from '../guest-containers.ts';
import type { Recorder } from '../recording/recorder.ts';
import type { RunContext } from '../run-context.ts';
import { admit } from './admission.ts';
import { ContainerGuest, type GuestSetup } from './containers/container-guest.ts';
import { readOnlyScript } from './containers/copied-files.ts';
import { networkSettingsScript } from './containers/network-settings.ts';
import { createVolumes } from './containers/volumes.ts';
import { DiskGuard } from './disk-guard.ts';
import { LABEL } from './engine/labels.ts';
import { removeLabelled } from './engine/teardown.ts';
import type { HelperShell } from './helpers/helper-shell.ts';
import { type Target, withWiringHelper } from './helpers/wiring-helper.ts';
import type { Image } from './images/resolve.ts';
import { createFabric, type Fabric, startFabric } from './network/fabric.ts';
import {
  createNetworkService,
  type EgressOptions,
  type NetworkService,
  planUplinks,
} from './network/network-service.ts';
import type { Uplink } from './network/uplink.ts';
import { WiringScripts, writableCgroup } from './network/wiring-scripts.ts';
import { Restarts } from './restarts.ts';
import { type Boots, bootInOrder, createInOrder } from './start-order.ts';
import { VmGuest } from './vm/vm-guest.ts';
import { vmWiring } from './vm/vm-wiring.ts';

export const DEFAULT_READINESS_SECONDS = 300;
const STARTS_PER_CPU = 2;

export interface BootOptions extends EgressOptions {
  plan: Plan;
  /** By guest name. */
  images: Map<string, Image>;
  containers: GuestContainers;
  toolsImage: string;
  draws?: Record<string, string | number>;
  readinessSeconds?: number;
  /** Builds are not recorded. */
  recorder?: Recorder;
  onQueued(queued: boolean): void;
}

/** A plan, running. Whoever makes one calls `remove`, whether or not `boot` succeeded. */
export class LiveRange {
  readonly plan: Plan;
  readonly #place: RunContext;
  readonly #options: BootOptions;
  readonly #guests = new Map<string, Guest>();
  readonly #services: NetworkService[] = [];
  readonly #restarts: Restarts;
  readonly #targets = new Map<string, Target>();
  #uplinked: string[] = [];
  #fabric: Fabric | undefined;
  #diskGuard: DiskGuard | undefined;
  #isReleased = false;

  constructor(place: RunContext, options: BootOptions) {
    this.plan = options.plan;
    this.#place = place;
    this.#options = options;
    this.#restarts = new Restarts(options.plan, (name) =>
      place.stage('restart', { guest: name }, () => this.#reboot(this.guest(name))),
    );
  }

  /** Whether the boot got far enough to leave something worth inspecting. */
  get hasStartedGuests(): boolean {
    return this.#isReleased;
  }

  get fabric(): Fabric {
    if (!this.#fabric) throw new Error('The range has no fabric yet.');
    return this.#fabric;
  }

  get toolsImage(): string {
    return this.#options.toolsImage;
  }

  guest(name: string): Guest {
    const guest = this.#guests.get(name);
    if (guest) return guest;
    throw new StudioError(
      'unknown-guest',
      `The range "${this.plan.range.name}" has no guest "${name}".`,
      `Use one of: ${this.plan.guests.map((known) => known.name).join(', ')}.`,
    );
  }

  withWiringHelper<T>(work: (shell: HelperShell) => Promise<T>): Promise<T> {
    return withWiringHelper(this.#place, this.#options.toolsImage, work);
  }

  /** Returns once every guest is ready. No guest runs before it is wired and capture is listening. */
  async boot(): Promise<void> {
    const place = this.#place;
    const { plan, toolsImage, recorder, onQueued } = this.#options;
    const started = performance.now();
    const uplinks = await planUplinks(place, plan, this.#options);
    this.#uplinked = [...uplinks].flatMap(([name, { kind }]) => (kind === 'none' ? [] : name));
    const unstarted = await admit(
      place,
      plan,
      () => createFabric(place, plan, toolsImage),
      onQueued,
    );
    const fabricStarted = startFabric(place, unstarted, this.#options);
    const bridged = deferred<HelperShell>();
    const plugged: Promise<unknown>[] = [];
    // A guest at its gate says nothing, so it is plugged in while the others start.
    const plugIn = (name: string, target: Target): void => {
      const done = bridged.promise.then((shell) => {
        this.fabric.warden.guard(target.id);
        return shell.run(this.#guestScript(name, target));
      });
      plugged.push(done);
      done.catch(() => {});
    };
    const wire = async (shell: HelperShell): Promise<void> => {
      this.#fabric = await fabricStarted;
      await shell.run(this.#scripts().bridges());
      bridged.resolve(shell);
      await allFinished([containersStarted, this.#startCapture(this.#fabric)]);
      await place.stage('wiring', { segments: plan.networks.length }, async () => {
        await allFinished(plugged);
        await this.#startServices(shell);
      });
      await allFinished([this.#declare(), this.#guardDisk()]);
      place.signal.throwIfAborted();
      this.#isReleased = true;
    };
    const booted = this.#wireThenRelease(wire, (release) =>
      bootInOrder(place, [...this.#guests.values()], this.#options.containers, {
        release,
        timeoutMs: this.#readinessMs,
      }),
    );
    const containersStarted = place.stage('range-container', { guests: plan.guests.length }, () =>
      this.#startContainers(unstarted.gateVolume, uplinks, plugIn),
    );
    await allFinished<unknown>([containersStarted, fabricStarted, booted]);
    recorder?.observers.guestsReady((name) => this.guest(name).channel);
    const seconds = Math.round(performance.now() - started) / 1000;
    place.emit({ type: 'stage', stage: 'ready', status: 'ok', fields: { seconds } });
  }

  /** For a range that booted with no recorder. */
  async recordFromNow(recorder: Recorder): Promise<void> {
    this.#options.recorder = recorder;
    if (this.#fabric) await this.#startCapture(this.#fabric);
    await this.#declare();
    await allFinished(
      [...this.#guests].map(async ([name, { session }]) => {
        if (session) await recorder.observers.agentConnected(name, session);
      }),
    );
    recorder.observers.guestsReady((name) => this.guest(name).channel);
  }

  /** Reboots one guest and rewires it. Its files are kept, and the others stay up. */
  restart(name: string): Promise<void> {
    return this.#restarts.start(this.guest(name).plan.name);
  }

  /** Guests go first and capture last, so that no guest ever runs unobserved. */
  async remove(): Promise<void> {
    await Promise.allSettled([this.#restarts.end(), this.#diskGuard?.end()]);
    await this.#options.recorder?.observers.guestsStopping();
    // What fails here is removed by label below.
    await Promise.allSettled([...this.#guests.values()].map((guest) => guest.remove()));
    await this.#options.recorder?.observers.guestsRemoved();
    for (const service of this.#services) service.stop();
    await removeLabelled(this.#place.engine, LABEL.run, this.#place.labels[LABEL.run] ?? '');
  }

  async #startContainers(
    gateVolume: string,
    uplinks: Map<string, Uplink>,
    onGate: (name: string, target: Target) => void,
  ): Promise<unknown> {
    const place = this.#place;
    // All at once they would starve the fabric and the captures, and then all end together.
    const inTurn = atMost(place.engine.info.NCPU * STARTS_PER_CPU);
    const startService = async (network: PlanNetwork): Promise<void> => {
      const setup = { ...this.#options, network, uplink: uplinks.get(network.name) };
      this.#services.push(await createNetworkService(place, setup));
    };
    const startGuests = async (): Promise<void> => {
      const volumes = await createVolumes(place, this.#options);
      await createInOrder(this.plan, this.#options.containers, (name) =>
        inTurn(async () => {
          place.signal.throwIfAborted();
          const guest = await this.#createGuest(name, { gateVolume, volumes: volumes.get(name) });
          place.signal.throwIfAborted();
          const target = await guest.start();
          this.#targets.set(name, target);
          onGate(name, target);
        }),
      );
    };
    return allFinished([
      ...this.plan.networks.filter(({ service_address }) => service_address).map(startService),
      startGuests(),
    ]);
  }

  /** Once capture is listening, since the leases are part of the record. */
  async #startServices(shell: HelperShell): Promise<void> {
    for (const { target } of this.#services) this.fabric.warden.guard(target.id);
    const scripts = this.#scripts();
    await shell.run(
      this.#services.map(({ network, target }) => scripts.service(network, target)).join('\n'),
    );
    await allFinished(this.#services.map((service) => service.start()));
    await shell.run([...this.#targets].map((guest) => this.#leaseScript(...guest)).join('\n'));
  }

  /** Returns once the guests are ready. The helper goes as soon as none of them needs it. */
  async #wireThenRelease(
    wire: (shell: HelperShell) => Promise<void>,
    boot: (release: (guest: Guest) => Promise<void>) => Boots,
  ): Promise<void> {
    const watched = deferred();
    let allReady: Promise<unknown> | undefined;
    const helped = this.withWiringHelper(async (shell) => {
      await wire(shell);
      const boots = boot((guest) => this.#release(guest, shell));
      allReady = allFinished(boots.ready);
      allReady.catch(() => {});
      await Promise.allSettled(boots.watched);
      watched.resolve();
    });
    // The helper's removal is not waited for.
    await Promise.race([watched.promise, helped]);
    await allReady;
  }

  async #createGuest(
    name: string,
    mounted: Pick<GuestSetup, 'gateVolume' | 'volumes'>,
  ): Promise<Guest> {
    const { plan, images, draws } = this.#options;
    const guestPlan = plan.guests.find((guest) => guest.name === name);
    const image = images.get(name);
    if (!guestPlan || !image) throw new Error(`The guest "${name}" has no image.`);
    const decoder = new StringDecoder('utf8');
    const setup = {
      plan: guestPlan,
      image,
      draws: name === plan.foothold.guest ? undefined : draws,
      onConsole: (bytes: Buffer): void => {
        this.#options.recorder?.console(name, bytes);
        this.#place.emit({ type: 'log', source: 'console', name, text: decoder.write(bytes) });
      },
    };
    const guest =
      guestPlan.kind === 'vm'
        ? await VmGuest.create(this.#place, {
            ...setup,
            range: plan,
            onSession: async (session) =>
              this.#options.recorder?.observers.agentConnected(name, session),
          })
        : await ContainerGuest.create(this.#place, {
            ...setup,
            ...mounted,
            container: this.#options.containers.get(name),
            networkOwner: guestPlan.network_of && this.#targets.get(guestPlan.network_of)?.id,
            onRestart: () => void this.#restarts.again(name),
          });
    this.#guests.set(name, guest);
    return guest;
  }

  async #reboot(guest: Guest): Promise<void> {
    const { name } = guest.plan;
    await guest.shutDown();
    const target = await guest.start();
    this.#diskGuard?.restarted(guest);
    const wire = async (shell: HelperShell): Promise<void> => {
      await shell.run(this.#scripts().unplug(guest.plan));
      await shell.run(this.#guestScript(name, target));
      await shell.run(this.#leaseScript(name, target));
      await this.#options.recorder?.observers.guestsStarted(new Map([[name, target]]));
    };
    await this.#wireThenRelease(wire, (release) => {
      const started = release(guest);
      return { watched: guest.isWatchedBooting ? [started] : [], ready: [started] };
    });
    this.#place.emit({ type: 'stage', stage: 'readiness', status: 'ok', fields: { guest: name } });
  }

  async #startCapture(fabric: Fabric): Promise<void> {
    const { recorder, toolsImage } = this.#options;
    if (!recorder) return;
    const segments = this.plan.networks.map(({ name }) => name);
    await this.#place.stage('capture-start', { segments }, () =>
      recorder.observers.start(fabric, this.plan, toolsImage),
    );
  }

  #guardDisk(): Promise<void> {
    this.#diskGuard = new DiskGuard(this.#place, {
      guests: [...this.#guests.values()],
      withWiringHelper: (work) => this.withWiringHelper(work),
      onStopped: (stop) => this.#options.recorder?.note('limits', { event: 'disk-limit', ...stop }),
    });
    return this.#diskGuard.start(this.fabric.target);
  }

  async #declare(): Promise<void> {
    const { recorder } = this.#options;
    await recorder?.observers.guestsStarted(this.#targets);
    await recorder?.observers.declare(this.plan, this.#uplinked);
    await recorder?.checkpoint();
  }

  #scripts(): WiringScripts {
    return new WiringScripts(this.plan, this.fabric.target);
  }

  #guestScript(name: string, target: Target): string {
    const guest = this.guest(name);
    const scripts = this.#scripts();
    if (guest.kind === 'vm') return vmWiring(scripts, this.fabric.devices, guest.plan, target);
    const cgroup = guest.bootsSystemd
      ? writableCgroup(target, this.#place.engine.info.CgroupVersion)
      : '';
    const settings = this.#options.containers.get(name)?.settings;
    return [
      scripts.guest(guest.plan, target),
      settings ? networkSettingsScript(this.plan, guest.plan, target, settings) : '',
      readOnlyScript(target, settings?.mounts),
      cgroup,
    ].join('\n');
  }

  /** A VM asks for its own. */
  #leaseScript(name: string, target: Target): string {
    const { kind, plan } = this.guest(name);
    return kind === 'vm' ? '' : this.#scripts().leases(plan, target);
  }

  get #readinessMs(): number {
    return (this.#options.readinessSeconds ?? DEFAULT_READINESS_SECONDS) * 1000;
  }

  #release(guest: Guest, shell: HelperShell): Promise<void> {
    const { name, image } = guest.plan;
    const fields = { guest: name, kind: guest.kind, digest: image.digest };
    return this.#place.stage('guest-boot', fields, () => {
      guest.release();
      return guest.waitUntilReady(this.#readinessMs, shell);
    });
  }
}
