import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import type { AgentSession } from '../../channel/agent-session.ts';
import type { Channel } from '../../channel/channel.ts';
import { exec } from '../../channel/operations.ts';
import { VmChannel } from '../../channel/vm-channel.ts';
import { messageOf, StudioError } from '../../errors.ts';
import type { Plan, PlanGuest } from '../../plan/types.ts';
import { unlessAborted, waitUntil, within } from '../../waiting.ts';
import { attach, closed, demultiplexer } from '../engine/streams.ts';
import type { Guest } from '../guest.ts';
import { type Image, isSystemd } from '../images/image.ts';
import type { Listeners } from '../listeners.ts';
import { type Target, targetOf } from '../network/wiring-helper.ts';
import { waitForBoot } from '../readiness.ts';
import type { GuestState } from '../run-events.ts';
import type { Workplace } from '../workplace.ts';
import { AgentLink } from './agent-link.ts';
import { bootFiles } from './boot-files.ts';
import { launchScript, type Machine, overlayPath } from './machine.ts';
import { waitForPort } from './port-probe.ts';
import { commitVm } from './runner.ts';
import { type MonitorEvent, openMonitor } from './sockets.ts';
import { createVmContainer, machineOf } from './vm-container.ts';
import { vmListeners, vmListenerUnits } from './vm-listeners.ts';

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

const TAIL_CHARACTERS = 2000;
const SHUTDOWN_GRACE_MS = 180_000;
const OPAQUE_GRACE_MS = 30_000;
/** How long a command waits for an agent that may only be restarting. */
const AGENT_WAIT_MS = 30_000;
const PANIC = /Kernel panic - not syncing(: [ -~]{1,200}?)\.?\r?\n/;
const NO_SYSTEM = /No bootable device|No bootable option or device/;
// Synced first, so that nothing is lost if the rest hangs. The signal is systemd's for `poweroff`.
const POWER_OFF = 'sync; if [ -d /run/systemd/system ]; then kill -38 1; else kill -USR2 1; fi';

/** A guest that is QEMU in an unprivileged container, which waits to be wired before it starts. */
export class VmGuest implements Guest {
  readonly kind = 'vm';
  readonly plan: PlanGuest;
  readonly channel: Channel;
  readonly bootsSystemd: boolean;
  readonly #place: Workplace;
  readonly #setup: VmSetup;
  readonly #machine: Machine;
  readonly #container: Docker.Container;
  #shell: Duplex | undefined;
  #launch = '';
  #link: AgentLink | undefined;
  #monitor: ((command: string) => void) | undefined;
  #ended: Promise<void> = Promise.resolve();
  #state: GuestState = 'created';
  #tails = { stdout: '', stderr: '' };
  /** Why it cannot go on, as seen in this boot. */
  #fault: 'panic' | 'no-system' | undefined;
  /** Kept apart, since the trace that follows it pushes it out of the tail. */
  #panicReason = '';
  #bootTimeoutMs = 0;
  #isWaitedFor = false;

  private constructor(
    place: Workplace,
    setup: VmSetup,
    machine: Machine,
    container: Docker.Container,
  ) {
    const { source } = machine.image;
    this.plan = setup.plan;
    this.bootsSystemd = !machine.hardware.opaque && (!source || isSystemd(source.argv));
    this.channel = new VmChannel(setup.plan.name, {
      session: () => this.#session(),
      consoleTail: () => this.#tails.stdout,
      environment: source?.env ?? [],
      folder: source?.folder || '/',
    });
    this.#place = place;
    this.#setup = setup;
    this.#machine = machine;
    this.#container = container;
  }

  static async create(place: Workplace, setup: VmSetup): Promise<VmGuest> {
    const machine = await machineOf(place, setup.plan, setup.image);
    return new VmGuest(place, setup, machine, await createVmContainer(place, machine, setup.image));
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
    this.#tails = { stdout: '', stderr: '' };
    [this.#fault, this.#panicReason] = [undefined, ''];
    this.#shell = await this.#startShell((name, bytes) => this.#hear(name, bytes));
    this.#ended = closed(this.#shell).then(() => this.#exited());
    this.#become('created');
    return this.target();
  }

  async target(): Promise<Target> {
    const target = await targetOf(this.#container);
    if (target.pid === 0) throw this.#failure('guest-exited', 'has stopped');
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
      (await unlessAborted(within(timeoutMs, opened), this.#place.signal)) ?? undefined;
    if (this.#monitor && !opaque)
      this.#link = new AgentLink(this.#container, this.#setup.onSession);
    await this.#waitForBoot();
  }

  listeners(): Promise<Listeners> {
    return vmListeners(this.channel);
  }

  listenerUnits(_: unknown, port: number): Promise<string[]> {
    return vmListenerUnits(this.channel, port);
  }

  async shutDown(): Promise<void> {
    if (this.#state === 'exited') return;
    const hasAgent = this.session !== undefined;
    if (hasAgent) void exec(this.channel, this.channel.script(POWER_OFF)).catch(() => {});
    else this.#monitor?.('system_powerdown');
    const grace = hasAgent ? SHUTDOWN_GRACE_MS : OPAQUE_GRACE_MS;
    const stopped = this.#ended.then(() => true);
    if (!(await unlessAborted(within(grace, stopped), this.#place.signal))) {
      // Asked, QEMU closes its disks in good order.
      await this.#container.stop({ t: 10 }).catch(() => {});
    }
    await this.#ended;
    await this.#container.wait();
  }

  async capture(tag: string, labels: Record<string, string>): Promise<string> {
    const { image } = this.#machine;
    const overlay = overlayPath(image);
    let output = '';
    const shell = await this.#startShell((_, bytes) => {
      output = (output + bytes.toString()).slice(-TAIL_CHARACTERS);
    });
    shell.write(`qemu-img check -q -f qcow2 ${overlay} && sha256sum <${overlay}; exit\n`);
    await unlessAborted(closed(shell), this.#place.signal);
    await this.#container.wait();
    const sha256 = /^[0-9a-f]{64}/m.exec(output)?.[0];
    if (!sha256) {
      throw new StudioError(
        'capture-failed',
        `The disk of "${this.plan.name}" was left damaged, and was not captured.`,
        "Check the engine's free space, and build again.",
        { details: { guest: this.plan.name, log_tail: output } },
      );
    }
    const disks = [...image.disks, `sha256:${sha256}`];
    return commitVm(this.#container, tag, { ...image, disks }, labels);
  }

  async remove(): Promise<void> {
    await this.#container.remove({ force: true, v: true });
    await this.#ended;
    this.#become('removed');
  }

  /** The container's first process is a shell, which runs what it is sent. */
  async #startShell(onOutput: Parameters<typeof demultiplexer>[0]): Promise<Duplex> {
    const shell = (await attach(this.#container)).on('data', demultiplexer(onOutput));
    try {
      await this.#container.start();
      return shell;
    } catch (error) {
      shell.destroy();
      throw this.#failure('guest-start-failed', `could not start: ${messageOf(error)}`);
    }
  }

  /** Its stdout is the serial port, and its stderr is QEMU's own. */
  #hear(name: 'stdout' | 'stderr', bytes: Buffer): void {
    const recent = this.#tails[name] + bytes.toString();
    this.#tails[name] = recent.slice(-TAIL_CHARACTERS);
    if (name === 'stderr') return;
    this.#setup.onConsole(bytes);
    const panic = PANIC.exec(recent)?.[1];
    this.#panicReason = panic ?? this.#panicReason;
    if (this.#state !== 'booting') return;
    // A kernel that panics early has no driver yet with which to tell QEMU.
    if (panic) this.#fault = 'panic';
    if (NO_SYSTEM.test(recent)) this.#fault = 'no-system';
  }

  #notice({ event, data }: MonitorEvent): void {
    if (event === 'GUEST_PANICKED') this.#fault = 'panic';
    if (event === 'RESET' || (event === 'VSERPORT_CHANGE' && !data?.open)) this.#link?.drop();
    if (event !== 'RESET' || this.#state !== 'ready') return;
    this.#become('booting');
    this.#waitForBoot().catch((error: unknown) => this.#report(error));
  }

  #exited(): void {
    const isUnexpected = this.#fault === 'panic' && !this.#isWaitedFor;
    this.#link?.stop();
    this.#become('exited');
    if (isUnexpected) this.#report(this.#stopped());
  }

  /** For a failure that no caller is waiting on. */
  #report(error: unknown): void {
    if (!(error instanceof StudioError) || this.#place.signal.aborted) return;
    const lines = this.#tails.stdout.trim().split(/\r?\n/).slice(-3).join('\n').slice(-400);
    const message = `${error.message} Its console ends:\n${lines}`;
    this.#place.emit({ type: 'notice', code: error.code, message });
  }

  async #waitForBoot(): Promise<void> {
    const timeoutMs = this.#bootTimeoutMs;
    const deadline = performance.now() + timeoutMs;
    const { signal } = this.#place;
    const isOver = (): boolean => this.#state !== 'booting' || this.#fault !== undefined;
    const isUp = this.#upSignal();
    this.#isWaitedFor = true;
    try {
      while (
        await waitUntil(() => isOver() || isUp(), {
          timeoutMs: deadline - performance.now(),
          signal,
        })
      ) {
        if (isOver()) throw this.#stopped();
        const session = this.session;
        const options = { timeoutMs: Math.max(deadline - performance.now(), 1), pollSeconds: 0.5 };
        const outcome = session
          ? await waitForBoot(this.#place, this.channel, {
              ...options,
              bootsSystemd: this.bootsSystemd,
            })
          : 'ready';
        if (outcome === 'ready' && !isOver()) return this.#become('ready');
        if (outcome === 'timed-out' || performance.now() > deadline) break;
        // It may be rebooting, as some images do once. If it is stopping, the next round says so.
        await waitUntil(() => isOver() || this.session !== session, { timeoutMs: 5000, signal });
      }
      throw this.#failure('readiness-timeout', `was not ready within ${timeoutMs / 1000} s`);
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
    if (isGone() && this.#fault === 'panic') throw this.#stopped();
    const reason = isGone()
      ? 'it has stopped'
      : this.#state === 'booting'
        ? 'it is still booting'
        : 'its agent does not answer';
    throw this.#failure('channel-failed', `could not be reached: ${reason}`);
  }

  #become(state: GuestState): void {
    this.#state = state;
    this.#place.emit({ type: 'guest', guest: this.plan.name, kind: 'vm', state });
  }

  #stopped(): StudioError {
    if (this.#fault === 'panic') {
      return this.#failure('guest-panicked', `had a kernel panic${this.#panicReason}`);
    }
    if (this.#fault) return this.#failure('guest-not-bootable', 'found no system on its disk');
    const complaint = this.#tails.stderr.trim().split('\n').at(-1);
    return complaint && !this.#tails.stdout
      ? this.#failure('guest-start-failed', `could not start: ${complaint}`)
      : this.#failure('guest-exited', 'stopped while it was booting');
  }

  #failure(code: string, what: string): StudioError {
    const { name } = this.plan;
    const { image, hardware } = this.#machine;
    const needsCloudInit = !image.source && !hardware.opaque;
    const hints: Record<string, string> = {
      'readiness-timeout': needsCloudInit
        ? 'Read its console. An imported image needs cloud-init and systemd, or "opaque: true"; a slow one, a longer --readiness-timeout.'
        : 'Read its console for what it waits on, or raise --readiness-timeout.',
      'guest-not-bootable': 'Check the image, and whether it needs "hardware: {firmware: uefi}".',
      'guest-start-failed': 'Check its "resources" and "hardware", and run `range-studio doctor`.',
      'guest-panicked': 'Read its console. If it ran out of memory, raise "resources.memory_mb".',
    };
    const log_tail = this.#tails.stdout || this.#tails.stderr;
    return new StudioError(
      code,
      `The guest "${name}" ${what}.`,
      hints[code] ?? 'Read its console, then restart it.',
      { details: { guest: name, log_tail } },
    );
  }
}
