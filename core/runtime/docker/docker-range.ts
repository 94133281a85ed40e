import { setting } from '../../base/settings.ts';
import { allFinished } from '../../base/waiting.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { Channel } from '../channel/channel.ts';
import type { LiveRange } from '../live-range.ts';
import { DEFAULT_READINESS_SECONDS } from '../live-range.ts';
import type { FlowResults, FlowTrial, Inspector, ProbeRoute, ProberClient } from '../probes.ts';
import type { Recorder } from '../recording/recorder.ts';
import type { Reporter } from '../run-context.ts';
import { admit } from './admission.ts';
import { startWorkbench } from './containers/workbench.ts';
import { DiskGuard } from './disk-guard.ts';
import type { DockerGuest } from './docker-guest.ts';
import { portFilterRemedy } from './engine/engine-host.ts';
import type { RunEngine } from './engine/labels.ts';
import { LABEL } from './engine/labels.ts';
import { removeLabelled } from './engine/teardown.ts';
import type { HelperShell } from './helpers/helper-shell.ts';
import { type Target, withWiringHelper } from './helpers/wiring-helper.ts';
import { createFabric, type Fabric, startFabric } from './network/fabric.ts';
import {
  createNetworkService,
  type NetworkService,
  planUplinks,
} from './network/network-service.ts';
import { portFilterIn } from './network/port-guards.ts';
import type { Uplink } from './network/uplink.ts';
import { WiringScripts } from './network/wiring-scripts.ts';
import { DockerSensors } from './observers/docker-sensors.ts';
import { findListeners, listenerUnits, socketShell } from './probes/listeners.ts';
import { sweepPorts } from './probes/port-sweep.ts';
import { startProber } from './probes/prober-client.ts';
import { tryFlows } from './probes/try-flows.ts';
import type { RangeSetup } from './range-guests.ts';
import { RangeGuests } from './range-guests.ts';
import { Restarts } from './restarts.ts';
import { bootInOrder } from './start-order.ts';

/** The order in which a range is booted, restarted and removed. */
export class DockerRange implements LiveRange {
  readonly plan: Plan;
  readonly #engine: RunEngine;
  readonly #reporter: Reporter;
  readonly #setup: RangeSetup;
  readonly #guests: RangeGuests;
  readonly #services: NetworkService[] = [];
  readonly #restarts: Restarts;
  #uplinked: string[] = [];
  #fabric: Fabric | undefined;
  #sensors: DockerSensors | undefined;
  #diskGuard: DiskGuard | undefined;
  #workbench: Promise<Channel> | undefined;
  #isReleased = false;

  constructor(engine: RunEngine, reporter: Reporter, setup: RangeSetup) {
    this.plan = setup.plan;
    this.#engine = engine;
    this.#reporter = reporter;
    this.#setup = setup;
    const onRestart = (name: string): void => void this.#restarts.again(name);
    this.#guests = new RangeGuests(engine, reporter, setup, onRestart);
    this.#restarts = new Restarts(setup.plan, (name) =>
      reporter.stage('restart', { guest: name }, () => this.#reboot(this.guest(name))),
    );
  }

  get hasStartedGuests(): boolean {
    return this.#isReleased;
  }

  get fabric(): Fabric {
    if (!this.#fabric) throw new Error('The range has no fabric yet.');
    return this.#fabric;
  }

  guest(name: string): DockerGuest {
    return this.#guests.get(name);
  }

  async endedGuests(): Promise<Set<string>> {
    const ended = new Set<string>();
    const mayEnd = this.plan.guests.filter(({ container_digest }) => container_digest);
    await Promise.all(
      mayEnd.map(({ name }) =>
        this.guest(name)
          .target()
          .catch(() => ended.add(name)),
      ),
    );
    return ended;
  }

  inspect<T>(work: (inspector: Inspector) => Promise<T>): Promise<T> {
    return this.withWiringHelper((shell) =>
      work({
        listeners: async (name) => findListeners(await socketShell(this.guest(name), shell)),
        listenerUnits: async (name, port) =>
          listenerUnits(await socketShell(this.guest(name), shell), port),
        sweepPorts: (name, targets) => sweepPorts(this.guest(name), shell, targets),
      }),
    );
  }

  tryFlows(trial: FlowTrial): Promise<FlowResults> {
    return tryFlows(this, trial);
  }

  startProber(routes: ProbeRoute[]): Promise<ProberClient> {
    const setup = { toolsImage: this.#setup.toolsImage, scripts: this.#scripts(), routes };
    return startProber(this.#engine, this.#reporter, setup);
  }

  workbench(): Promise<Channel> {
    const { gateVolume } = this.fabric;
    const uplinkNetwork = this.#setup.uplinkNetwork ?? setting('UPLINK_NETWORK');
    this.#workbench ??= startWorkbench(this.#engine, this.#reporter, { gateVolume, uplinkNetwork });
    return this.#workbench;
  }

  withWiringHelper<T>(work: (shell: HelperShell) => Promise<T>): Promise<T> {
    return withWiringHelper(this.#engine, this.#setup.toolsImage, work);
  }

  async boot(): Promise<void> {
    const [engine, reporter] = [this.#engine, this.#reporter];
    const { plan, toolsImage, recorder } = this.#setup;
    const started = performance.now();
    const uplinks = await planUplinks(engine, reporter, plan, this.#setup);
    this.#uplinked = [...uplinks].flatMap(([name, { kind }]) => (kind === 'none' ? [] : name));
    const unstarted = await admit(engine, reporter, this.#setup, () =>
      createFabric(engine, plan, toolsImage),
    );
    const fabricStarted = startFabric(engine, unstarted, this.#setup);
    const bridged = Promise.withResolvers<HelperShell>();
    const plugged: Promise<unknown>[] = [];
    // A guest at its gate says nothing, so it is plugged in while the others start.
    const plugIn = (name: string, target: Target): void => {
      const done = bridged.promise.then((shell) =>
        allFinished<unknown>([
          this.fabric.warden.guard(target.id),
          shell.run(this.#guests.wiringScript(this.fabric, name, target)),
        ]),
      );
      plugged.push(done);
      done.catch(() => {});
    };
    const wire = async (shell: HelperShell): Promise<void> => {
      await this.#makeBridges(shell);
      bridged.resolve(shell);
      await allFinished<unknown>([containersStarted, this.#startCapture(this.fabric)]);
      await reporter.stage('wiring', { segments: plan.networks.length }, async () => {
        await allFinished(plugged);
        await this.#startServices(shell);
      });
      await allFinished([this.#declare(), this.#guardDisk()]);
      reporter.signal.throwIfAborted();
      this.#isReleased = true;
    };
    let allReady: Promise<unknown> | undefined;
    // The helper sheds its rights as soon as no guest needs it.
    const helped = fabricStarted.then((fabric) => {
      this.#fabric = fabric;
      return fabric.warden.asWiringHelper(async (shell) => {
        await wire(shell);
        const boots = bootInOrder(reporter, this.#guests.all, this.#setup.containers, {
          release: (guest) => this.#release(guest, shell),
          timeoutMs: this.#readinessMs,
        });
        allReady = allFinished(boots.ready);
        allReady.catch(() => {});
        await Promise.allSettled(boots.watched);
      });
    });
    const containersStarted = reporter.stage(
      'range-container',
      { guests: plan.guests.length },
      () =>
        allFinished([
          ...this.#createServices(uplinks),
          this.#guests.start(unstarted.gateVolume, plugIn),
        ]),
    );
    await allFinished<unknown>([containersStarted, helped]);
    await allReady;
    recorder?.observers.guestsReady((name) => this.guest(name).channel);
    const seconds = Math.round(performance.now() - started) / 1000;
    reporter.emit({ type: 'stage', stage: 'ready', status: 'ok', fields: { seconds } });
  }

  async recordFromNow(recorder: Recorder): Promise<void> {
    this.#setup.recorder = recorder;
    if (this.#fabric) await this.#startCapture(this.#fabric);
    await this.#declare();
    await allFinished(
      this.#guests.all.map(async ({ plan: { name }, session }) => {
        if (session) await recorder.observers.agentConnected(name, session);
      }),
    );
    recorder.observers.guestsReady((name) => this.guest(name).channel);
  }

  restart(name: string): Promise<void> {
    return this.#restarts.start(this.guest(name).plan.name);
  }

  withCopyOf<T>(name: string, work: (channel: Channel) => Promise<T>): Promise<T> {
    const [{ plan }, scripts] = [this.guest(name), this.#scripts()];
    const lend = async (shell: HelperShell): Promise<T> => {
      const copy = await this.#guests.copyOf(name);
      try {
        await shell.run(scripts.park(plan, true));
        const target = await copy.start();
        await this.fabric.warden.guard(target.id);
        await shell.run(this.#guests.wiringScript(this.fabric, name, target));
        copy.release();
        await copy.waitUntilReady(this.#readinessMs, shell);
        return await work(copy.channel);
      } finally {
        await copy.remove();
        await shell.run(`${scripts.unplug(plan)}\n${scripts.park(plan, false)}`);
      }
    };
    return this.#restarts.meanwhile(name, () => this.withWiringHelper(lend));
  }

  async remove(): Promise<void> {
    await Promise.allSettled([this.#restarts.end(), this.#diskGuard?.end()]);
    await this.#setup.recorder?.observers.guestsStopping();
    // What fails here is removed by label below.
    await Promise.allSettled(this.#guests.all.map((guest) => guest.remove()));
    await this.#setup.recorder?.observers.guestsRemoved();
    for (const service of this.#services) service.stop();
    await removeLabelled(this.#engine, LABEL.run, this.#engine.runId);
  }

  async #makeBridges(shell: HelperShell): Promise<void> {
    const { guards } = this.fabric;
    guards.filter = portFilterIn(await shell.run(this.#scripts().bridges()));
    const { fix, advice = `Run \`${fix}\`.` } = portFilterRemedy(this.#engine);
    guards.requireFor(this.#uplinked, advice);
    if (guards.filter !== 'none') return;
    const message = `This kernel cannot filter by bridge port, so a guest can forge an answer from outside. ${advice}`;
    this.#reporter.emit({ type: 'notice', code: 'gateways-unguarded', message });
  }

  #createServices(uplinks: Map<string, Uplink>): Promise<void>[] {
    const served = this.plan.networks.filter(({ service_address }) => service_address);
    return served.map(async (network) => {
      const setup = { ...this.#setup, network, uplink: uplinks.get(network.name) };
      this.#services.push(await createNetworkService(this.#engine, this.#reporter, setup));
    });
  }

  /** Once capture is listening, since the leases are part of the record. */
  async #startServices(shell: HelperShell): Promise<void> {
    for (const { target } of this.#services) await this.fabric.warden.guard(target.id);
    const scripts = this.#scripts();
    await shell.run(
      this.#services.map(({ network, target }) => scripts.service(network, target)).join('\n'),
    );
    await allFinished(this.#services.map((service) => service.start()));
    await shell.run(
      [...this.#guests.targets]
        .map((guest) => this.#guests.leaseScript(this.fabric, ...guest))
        .join('\n'),
    );
  }

  async #reboot(guest: DockerGuest): Promise<void> {
    const { name } = guest.plan;
    await guest.shutDown();
    const target = await guest.start();
    this.#diskGuard?.restarted(guest);
    let ready: Promise<void> | undefined;
    await this.withWiringHelper(async (shell) => {
      await shell.run(this.#scripts().unplug(guest.plan));
      await shell.run(this.#guests.wiringScript(this.fabric, name, target));
      await shell.run(this.#guests.leaseScript(this.fabric, name, target));
      await this.#observe(new Map([[name, target]]));
      ready = this.#release(guest, shell);
      const settled = Promise.allSettled([ready]);
      // The helper goes as soon as the guest does not need it.
      if (guest.isWatchedBooting) await settled;
    });
    await ready;
    this.#reporter.emit({
      type: 'stage',
      stage: 'readiness',
      status: 'ok',
      fields: { guest: name },
    });
  }

  async #startCapture(fabric: Fabric): Promise<void> {
    const { recorder, toolsImage } = this.#setup;
    if (!recorder) return;
    const segments = this.plan.networks.map(({ name }) => name);
    await this.#reporter.stage('capture-start', { segments }, () =>
      recorder.observers.start(this.plan, (given) => {
        const setup = { ...given, plan: this.plan, fabric, toolsImage };
        this.#sensors = new DockerSensors(this.#engine, this.#reporter, setup);
        return this.#sensors;
      }),
    );
  }

  /** For guests at their gate, first or after a restart. */
  async #observe(targets: Map<string, Target>): Promise<void> {
    const boots = new Map([...targets].map(([name, { id, pid }]) => [name, `${id}:${pid}`]));
    this.#setup.recorder?.observers.guestsStarted(boots);
    await this.#sensors?.witness?.watch(targets);
  }

  #guardDisk(): Promise<void> {
    this.#diskGuard = new DiskGuard(this.#engine, this.#reporter, {
      guests: this.#guests.all,
      withWiringHelper: (work) => this.withWiringHelper(work),
      onStopped: (stop) => this.#setup.recorder?.note('limits', { event: 'disk-limit', ...stop }),
    });
    return this.#diskGuard.start(this.fabric.shell);
  }

  async #declare(): Promise<void> {
    const { recorder } = this.#setup;
    await this.#observe(this.#guests.targets);
    await recorder?.observers.declare(this.plan, this.#uplinked);
    await recorder?.checkpoint();
  }

  #scripts(): WiringScripts {
    return new WiringScripts(this.plan, this.fabric);
  }

  get #readinessMs(): number {
    return (this.#setup.readinessSeconds ?? DEFAULT_READINESS_SECONDS) * 1000;
  }

  #release(guest: DockerGuest, shell: HelperShell): Promise<void> {
    const { name, kind, image } = guest.plan;
    const fields = { guest: name, kind, digest: image.digest };
    return this.#reporter.stage('guest-boot', fields, () => {
      guest.release();
      return guest.waitUntilReady(this.#readinessMs, shell);
    });
  }
}
