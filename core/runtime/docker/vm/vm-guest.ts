import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import { messageOf, StudioError } from '../../../base/errors.ts';
import { unlessAborted, waitUntil, within } from '../../../base/waiting.ts';
import type { GuestState } from '../../../format/run/events.ts';
import type { Plan, PlanGuest } from '../../../model/plan/types.ts';
import type { AgentSession } from '../../channel/agent-session.ts';
import type { Channel } from '../../channel/channel.ts';
import { closed } from '../../channel/frames.ts';
import { exec } from '../../channel/operations.ts';
import { VmChannel } from '../../channel/vm-channel.ts';
import { type Image, isSystemd } from '../../images/image.ts';
import type { Reporter } from '../../run-context.ts';
import type { DockerGuest } from '../docker-guest.ts';
import type { RunEngine } from '../engine/labels.ts';
import { attach, demultiplexer, type OnOutput } from '../engine/streams.ts';
import { type Target, targetOf } from '../helpers/wiring-helper.ts';
import { waitForBoot } from '../readiness.ts';
import { AgentLink } from './agent-link.ts';
import { bootFiles } from './boot-files.ts';
import { captureDisk } from './capture-disk.ts';
import { launchScript, type Machine } from './machine.ts';
import { waitForPort } from './port-probe.ts';
import { type MonitorEvent, openMonitor } from './sockets.ts';
import { createVmContainer, machineOf } from './vm-container.ts';
import { VmDiagnosis } from './vm-diagnosis.ts';

export interface VmSetup {
  range: Plan;
  plan: PlanGuest;
  image: Image;
  /** This run's drawn variables. The foothold gets none. */
  draws?: Record<string, string | number>;
  onConsole(bytes: Buffer): void;
  /** Its agent has answered: at boot, after a reboot, or after being restarted. */
  onSession(session: AgentSession): Promise<void>;
}

const SHUTDOWN_GRACE_MS = 180_000;
const OPAQUE_GRACE_MS = 30_000;
/** How long a command waits for an agent that may only be restarting. */
const AGENT_WAIT_MS = 30_000;
// Synced first, so that nothing is lost if the rest hangs. The signal is systemd's for `poweroff`.
const POWER_OFF = 'sync; if [ -d /run/systemd/system ]; then kill -38 1; else kill -USR2 1; fi';

/** A guest that is QEMU in an unprivileged container, which waits to be wired before it starts. */
export class VmGuest implements DockerGuest {
  readonly plan: PlanGuest;
  readonly channel: Channel;
  readonly bootsSystemd: boolean;
  readonly #reporter: Reporter;
  readonly #setup: VmSetup;
  readonly #machine: Machine;
  readonly #container: Docker.Container;
  #shell: Duplex | undefined;
  #launch = '';
  #link: AgentLink | undefined;
  #monitor: ((command: string) => void) | undefined;
  #ended: Promise<void> = Promise.resolve();
  #state: GuestState = 'created';
  #diagnosis: VmDiagnosis;
  #bootTimeoutMs = 0;
  #isWaitedFor = false;

  private constructor(
    reporter: Reporter,
    setup: VmSetup,
    machine: Machine,
    container: Docker.Container,
  ) {
    const { source } = machine.image;
    this.plan = setup.plan;
    this.bootsSystemd = !machine.hardware.opaque && (!source || isSystemd(source.argv));
    this.channel = new VmChannel(setup.plan.name, {
      session: () => this.#session(),
      consoleTail: () => this.#diagnosis.consoleTail,
      environment: source?.env ?? [],
      folder: source?.folder || '/',
      user: source?.user || 'root',
    });
    this.#reporter = reporter;
    this.#setup = setup;
    this.#machine = machine;
    this.#container = container;
    this.#diagnosis = new VmDiagnosis(machine);
  }

  static async create(engine: RunEngine, reporter: Reporter, setup: VmSetup): Promise<VmGuest> {
    const machine = await machineOf(engine, reporter, setup.plan, setup.image);
    return new VmGuest(
      reporter,
      setup,
      machine,
      await createVmContainer(engine, machine, setup.image),
    );
  }

  get session(): AgentSession | undefined {
    return this.#link?.session;
  }

  async start(): Promise<Target> {
    const { range, draws } = this.#setup;
    const leased = range.networks.filter(({ dhcp }) => dhcp).map(({ name }) => name);
    const instance = this.#container.id.slice(0, 16);
    const files = await bootFiles(this.#machine, { leased, draws, instance });
    this.#launch = launchScript(this.#machine, files);
    this.#diagnosis = new VmDiagnosis(this.#machine);
    this.#shell = await this.#startShell((name, bytes) => this.#hear(name, bytes));
    this.#ended = closed(this.#shell).then(() => this.#exited());
    this.#become('created');
    return this.target();
  }

  async target(): Promise<Target> {
    const target = await targetOf(this.#container);
    if (target.pid === 0) throw this.#diagnosis.failure('guest-exited', 'has stopped');
    return target;
  }

  release(): void {
    this.#shell?.write(this.#launch);
    this.#become('booting');
  }

  async waitUntilReady(timeoutMs: number): Promise<void> {
    const { opaque, readiness } = this.#machine.hardware;
    const declared = readiness === 'process' ? undefined : readiness.timeout;
    this.#bootTimeoutMs = declared ? declared * 1000 : timeoutMs;
    // A container that is gone already has left its reason on stderr.
    const opened = openMonitor(this.#container, (event) => this.#notice(event)).catch(() => {});
    this.#monitor =
      (await unlessAborted(within(timeoutMs, opened), this.#reporter.signal)) ?? undefined;
    if (this.#monitor && !opaque)
      this.#link = new AgentLink(this.#container, this.#setup.onSession);
    await this.#waitForBoot();
  }

  async shutDown(): Promise<void> {
    if (this.#state === 'exited') return;
    const hasAgent = this.session !== undefined;
    if (hasAgent) void exec(this.channel, this.channel.script(POWER_OFF)).catch(() => {});
    else this.#monitor?.('system_powerdown');
    const grace = hasAgent ? SHUTDOWN_GRACE_MS : OPAQUE_GRACE_MS;
    const stopped = this.#ended.then(() => true);
    if (!(await unlessAborted(within(grace, stopped), this.#reporter.signal))) {
      // Asked, QEMU closes its disks in good order.
      await this.#container.stop({ t: 10 }).catch(() => {});
    }
    await this.#ended;
    await this.#container.wait();
  }

  capture(tag: string, labels: Record<string, string>): Promise<string> {
    const stopped = {
      machine: this.#machine,
      container: this.#container,
      startShell: (onOutput: OnOutput) => this.#startShell(onOutput),
    };
    return captureDisk(this.#reporter, stopped, tag, labels);
  }

  async remove(): Promise<void> {
    await this.#container.remove({ force: true, v: true });
    await this.#ended;
    this.#become('removed');
  }

  /** The container's first process is a shell, which runs what it is sent. */
  async #startShell(onOutput: OnOutput): Promise<Duplex> {
    const shell = (await attach(this.#container)).on('data', demultiplexer(onOutput));
    try {
      await this.#container.start();
      return shell;
    } catch (error) {
      shell.destroy();
      throw this.#diagnosis.failure('guest-start-failed', `could not start: ${messageOf(error)}`);
    }
  }

  /** Its stdout is the serial port, and its stderr is QEMU's own. */
  #hear(name: 'stdout' | 'stderr', bytes: Buffer): void {
    if (name === 'stderr') {
      this.#diagnosis.hearQemu(bytes);
      return;
    }
    this.#setup.onConsole(bytes);
    this.#diagnosis.hearConsole(bytes, { isBooting: this.#state === 'booting' });
  }

  #notice({ event, data }: MonitorEvent): void {
    if (event === 'GUEST_PANICKED') this.#diagnosis.fault = 'panic';
    if (event === 'RESET' || (event === 'VSERPORT_CHANGE' && !data?.open)) this.#link?.drop();
    if (event !== 'RESET' || this.#state !== 'ready') return;
    this.#become('booting');
    this.#waitForBoot().catch((error: unknown) => this.#report(error));
  }

  #exited(): void {
    const isUnexpected = this.#diagnosis.fault === 'panic' && !this.#isWaitedFor;
    this.#link?.stop();
    this.#become('exited');
    if (isUnexpected) this.#report(this.#diagnosis.stopped());
  }

  /** For a failure that no caller is waiting on. */
  #report(error: unknown): void {
    if (!(error instanceof StudioError) || this.#reporter.signal.aborted) return;
    const lines = this.#diagnosis.consoleTail
      .trim()
      .split(/\r?\n/)
      .slice(-3)
      .join('\n')
      .slice(-400);
    const message = `${error.message} Its console ends:\n${lines}`;
    this.#reporter.emit({ type: 'notice', code: error.code, message });
  }

  async #waitForBoot(): Promise<void> {
    const timeoutMs = this.#bootTimeoutMs;
    const deadline = performance.now() + timeoutMs;
    const { signal } = this.#reporter;
    const isOver = (): boolean => this.#state !== 'booting' || this.#diagnosis.fault !== undefined;
    const isUp = this.#upSignal();
    this.#isWaitedFor = true;
    try {
      while (
        await waitUntil(() => isOver() || isUp(), {
          timeoutMs: deadline - performance.now(),
          signal,
        })
      ) {
        if (isOver()) throw this.#diagnosis.stopped();
        const session = this.session;
        const options = { timeoutMs: Math.max(deadline - performance.now(), 1), pollSeconds: 0.5 };
        const outcome = session
          ? await waitForBoot(this.#reporter, this.channel, {
              ...options,
              bootsSystemd: this.bootsSystemd,
            })
          : 'ready';
        if (outcome === 'ready' && !isOver()) return this.#become('ready');
        if (outcome === 'timed-out' || performance.now() > deadline) break;
        // It may be rebooting, as some images do once. If it is stopping, the next round says so.
        await waitUntil(() => isOver() || this.session !== session, { timeoutMs: 5000, signal });
      }
      throw this.#diagnosis.failure(
        'readiness-timeout',
        `was not ready within ${timeoutMs / 1000} s`,
      );
    } finally {
      this.#isWaitedFor = false;
    }
  }

  /** Tells whether the first sign of life has come: the agent, the declared port, or QEMU itself. */
  #upSignal(): () => boolean {
    const { opaque, readiness } = this.#machine.hardware;
    if (!opaque) return () => this.session !== undefined;
    if (readiness === 'process') return () => this.#monitor !== undefined;
    let isOpen = false;
    waitForPort(this.#container, this.#setup.range, this.plan, readiness.tcp).then(
      (opened) => {
        isOpen = opened;
      },
      () => {},
    );
    return () => isOpen;
  }

  async #session(): Promise<AgentSession> {
    if (this.#machine.hardware.opaque) {
      throw new StudioError(
        'guest-opaque',
        `"${this.plan.name}" is opaque: nothing can be run in it, read from it or written to it.`,
        'Reach it over the network from another guest, or read its console.',
        { details: { guest: this.plan.name } },
      );
    }
    const isGone = (): boolean => this.#state === 'exited' || this.#state === 'removed';
    await waitUntil(() => this.session !== undefined || isGone(), { timeoutMs: AGENT_WAIT_MS });
    if (this.session) return this.session;
    if (isGone() && this.#diagnosis.fault === 'panic') throw this.#diagnosis.stopped();
    const reason = isGone()
      ? 'it has stopped'
      : this.#state === 'booting'
        ? 'it is still booting'
        : 'its agent does not answer';
    throw this.#diagnosis.failure('channel-failed', `could not be reached: ${reason}`);
  }

  #become(state: GuestState): void {
    this.#state = state;
    this.#reporter.emit({ type: 'guest', guest: this.plan.name, kind: 'vm', state });
  }
}
