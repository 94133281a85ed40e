import type { Duplex } from 'node:stream';
import type Docker from 'dockerode';
import type { Channel } from '../channel/channel.ts';
import { ContainerChannel } from '../channel/container-channel.ts';
import { busyboxScript, FIND_PROGRAM, GATE_FOLDER } from '../channel/gate-tools.ts';
import { exec } from '../channel/operations.ts';
import { QuickChannel } from '../channel/quick-channel.ts';
import { messageOf, StudioError } from '../errors.ts';
import type { PlanGuest } from '../plan/types.ts';
import { unlessAborted, within } from '../waiting.ts';
import { statusOf } from './engine/connect.ts';
import { attach, closed } from './engine/streams.ts';
import type { Guest } from './guest.ts';
import { configureScript } from './guest-files.ts';
import { containerName } from './helper-container.ts';
import type { HelperShell } from './helper-shell.ts';
import { commit } from './images/commit.ts';
import { IDLE_PROGRAM, type Image, isSystemd, onlyWaits } from './images/image.ts';
import { LABEL } from './labels.ts';
import { findListeners, type Listeners, listenerUnits } from './listeners.ts';
import { type Target, targetOf } from './network/wiring-helper.ts';
import { GATE_MARK, waitForBoot, watchProgramStart } from './readiness.ts';
import type { GuestState } from './run-events.ts';
import { vmImageOf } from './vm/vm-image.ts';
import type { Workplace } from './workplace.ts';

export interface GuestSetup {
  plan: PlanGuest;
  image: Image;
  gateVolume: string;
  /** This run's drawn variables. The foothold gets none. */
  draws?: Record<string, string | number>;
  onConsole(bytes: Buffer): void;
  /** A container cannot reboot: its init just ends, after saying what it meant to do. */
  onReboot(): void;
}

const MAX_PROCESSES = 4096;
const SYSTEMD_GRACE_SECONDS = 60;
const PROGRAM_GRACE_SECONDS = 3;
const LAST_WORDS_MS = 5000;

/**
 * On cgroup v2, a command left in the guest's root cgroup keeps systemd from limiting its units.
 * Once a controller is enabled there, the engine puts commands beside the first process instead.
 * There, one that runs out of memory must not make systemd end all the others.
 */
const VACATE_ROOT_CGROUP = `
if [ -w /sys/fs/cgroup/cgroup.subtree_control ]; then
  mkdir /sys/fs/cgroup/init.scope && echo $$ >/sys/fs/cgroup/init.scope/cgroup.procs &&
    echo +pids >/sys/fs/cgroup/cgroup.subtree_control
  mkdir -p /run/systemd/system/init.scope.d &&
    printf '[Scope]\\nOOMPolicy=continue\\n' >/run/systemd/system/init.scope.d/range-studio.conf
fi 2>/dev/null`;

function programOf({ config }: Image): string[] {
  const argv = [config.Entrypoint ?? [], config.Cmd ?? []].flat();
  return argv.length > 0 ? argv : IDLE_PROGRAM;
}

function runsAsRoot({ config }: Image): boolean {
  return /^(|root|0)(:.*)?$/.test(config.User ?? '');
}

function bootsSystemd(image: Image): boolean {
  return isSystemd(programOf(image));
}

function containerOptions(place: Workplace, setup: GuestSetup): Docker.ContainerCreateOptions {
  const { plan, image } = setup;
  const { info } = place.engine;
  const memory = plan.resources.memory_mb * 2 ** 20;
  const configure = runsAsRoot(image) ? configureScript(plan, setup.draws) : '';
  const vacate = bootsSystemd(image) ? VACATE_ROOT_CGROUP : '';
  const gate = `${GATE_MARK}\n${configure}\nread -r _${vacate}${FIND_PROGRAM}\nexec "$@"`;
  return {
    name: containerName(place.labels, plan.name),
    Image: image.id,
    Hostname: plan.hostname,
    Entrypoint: busyboxScript(gate, ...programOf(image)),
    Env: bootsSystemd(image) ? ['container=docker'] : [],
    Healthcheck: { Test: ['NONE'] },
    Labels: { ...place.labels, [LABEL.role]: 'guest', [LABEL.guest]: plan.name },
    // The terminal is the guest's console.
    Tty: true,
    OpenStdin: true,
    NetworkDisabled: true,
    HostConfig: {
      NetworkMode: 'none',
      LogConfig: { Type: 'none', Config: {} },
      // An engine may add an init by default, but the guest's own program must be its first process.
      Init: false,
      CapAdd: ['NET_ADMIN'],
      CapDrop: ['MKNOD'],
      CgroupnsMode: 'private',
      Mounts: [
        {
          Type: 'volume',
          Source: setup.gateVolume,
          Target: GATE_FOLDER,
          ReadOnly: true,
          VolumeOptions: { NoCopy: true },
        } as Docker.MountSettings,
      ],
      Tmpfs: bootsSystemd(image) ? { '/run': 'exec,mode=755', '/run/lock': '' } : {},
      Memory: memory,
      MemorySwap: memory,
      ...(info.CpuCfsQuota && { NanoCpus: Math.min(plan.resources.cpus, info.NCPU) * 1e9 }),
      PidsLimit: MAX_PROCESSES,
    } as Docker.HostConfig,
  };
}

/** A guest that is a container. It starts with no network and waits at a gate until released. */
export class ContainerGuest implements Guest {
  readonly kind = 'container';
  readonly plan: PlanGuest;
  readonly channel: Channel;
  readonly quickChannel: Channel;
  readonly bootsSystemd: boolean;
  readonly isWatchedBooting: boolean;
  readonly #place: Workplace;
  readonly #setup: GuestSetup;
  readonly #container: Docker.Container;
  #console: Duplex | undefined;
  #consoleEnded: Promise<void> = Promise.resolve();
  #consoleTail = '';
  #pid = 0;
  #state: GuestState = 'created';

  private constructor(place: Workplace, setup: GuestSetup, container: Docker.Container) {
    this.plan = setup.plan;
    this.channel = new ContainerChannel(setup.plan.name, container);
    this.quickChannel = new QuickChannel(setup.plan.name, container);
    this.bootsSystemd = bootsSystemd(setup.image);
    this.isWatchedBooting = !this.bootsSystemd;
    this.#place = place;
    this.#setup = setup;
    this.#container = container;
  }

  static async create(place: Workplace, setup: GuestSetup): Promise<ContainerGuest> {
    if (vmImageOf(setup.image.config)) {
      const message = `"${setup.plan.name}" is to run as a container, and its image is a VM's disk.`;
      throw new StudioError('image-needs-vm', message, 'Pass `--runtime vm`.');
    }
    const container = await place.engine.docker.createContainer(containerOptions(place, setup));
    return new ContainerGuest(place, setup, container);
  }

  /** Starts the container as far as its gate. */
  async start(): Promise<Target> {
    this.#console = await attach(this.#container);
    this.#console.on('data', (bytes: Buffer) => {
      this.#consoleTail = (this.#consoleTail + bytes.subarray(-2000).toString()).slice(-2000);
      this.#setup.onConsole(bytes);
    });
    this.#consoleEnded = closed(this.#console).then(() => {
      const wantsReboot =
        this.#state === 'ready' && /^Rebooting\./m.test(this.#consoleTail.slice(-300));
      this.#become('exited');
      if (wantsReboot) this.#setup.onReboot();
    });
    try {
      await this.#container.start();
    } catch (error) {
      this.#console.destroy();
      throw this.#failure('guest-start-failed', `could not start: ${messageOf(error)}`);
    }
    this.#become('created');
    if (!runsAsRoot(this.#setup.image)) {
      await exec(this.channel, this.channel.script(configureScript(this.plan, this.#setup.draws)));
    }
    const target = await this.target();
    this.#pid = target.pid;
    return target;
  }

  async target(): Promise<Target> {
    const target = await targetOf(this.#container);
    if (target.pid === 0) throw this.#failure('guest-exited', 'has stopped');
    return target;
  }

  release(): void {
    this.#console?.write('\n');
    this.#become('booting');
  }

  async waitUntilReady(timeoutMs: number, shell: HelperShell): Promise<void> {
    const place = this.#place;
    const target = { id: this.#container.id, pid: this.#pid };
    const outcome = this.bootsSystemd
      ? await waitForBoot(place, this.channel, { bootsSystemd: true, timeoutMs, pollSeconds: 0.05 })
      : await watchProgramStart(shell, target, {
          onlyWaits: onlyWaits(programOf(this.#setup.image)),
          ...{ timeoutMs, signal: place.signal },
        });
    if (outcome === 'timed-out') {
      throw this.#failure('readiness-timeout', `was not ready within ${timeoutMs / 1000} s`);
    }
    if (outcome === 'stopped' || this.#state === 'exited') {
      // Its last words, which say why, may still be on their way.
      await within(LAST_WORDS_MS, this.#consoleEnded);
      throw this.#failure('guest-exited', 'stopped while it was booting');
    }
    this.#become('ready');
  }

  async listeners(shell: HelperShell): Promise<Listeners> {
    return findListeners(shell, await this.target());
  }

  async listenerUnits(shell: HelperShell, port: number): Promise<string[]> {
    return listenerUnits(shell, await this.target(), port);
  }

  async shutDown(): Promise<void> {
    // A first process that is no init, such as a shell, often ignores the request.
    const grace = this.bootsSystemd ? SYSTEMD_GRACE_SECONDS : PROGRAM_GRACE_SECONDS;
    const stopped = this.#container.stop({ t: grace }).catch((error: unknown) => {
      if (statusOf(error) !== 304) throw error;
    });
    await unlessAborted(stopped, this.#place.signal);
    await this.#consoleEnded;
  }

  capture(tag: string, labels: Record<string, string>): Promise<string> {
    const { config } = this.#setup.image;
    return commit(this.#container, tag, { ...config, Labels: { ...config.Labels, ...labels } });
  }

  async remove(): Promise<void> {
    await this.#container.remove({ force: true, v: true });
    await this.#consoleEnded;
    this.#become('removed');
  }

  #become(state: GuestState): void {
    this.#state = state;
    this.#place.emit({ type: 'guest', guest: this.plan.name, kind: 'container', state });
  }

  #failure(code: string, what: string): StudioError {
    return new StudioError(
      code,
      `The guest "${this.plan.name}" ${what}.`,
      code === 'readiness-timeout'
        ? 'Read its console for what it waits on, or raise --readiness-timeout.'
        : `Read its console. The image "${this.plan.image.name}" must start a program that keeps running.`,
      { details: { guest: this.plan.name, log_tail: this.#consoleTail } },
    );
  }
}
