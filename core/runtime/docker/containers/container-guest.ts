import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { messageOf, StudioError } from '../../../base/errors.ts';
import { unlessAborted, within } from '../../../base/waiting.ts';
import type { GuestState } from '../../../format/run/events.ts';
import type { PlanGuest } from '../../../model/plan/types.ts';
import type { Channel } from '../../channel/channel.ts';
import { closed } from '../../channel/frames.ts';
import { onlyWaits } from '../../images/image.ts';
import type { Reporter } from '../../run-context.ts';
import type { DockerGuest } from '../docker-guest.ts';
import { statusOf } from '../engine/connect.ts';
import type { RunEngine } from '../engine/labels.ts';
import type { HelperShell } from '../helpers/helper-shell.ts';
import { type Target, targetOf } from '../helpers/wiring-helper.ts';
import { vmImageOf } from '../images/disks/vm-image.ts';
import { waitForBoot, watchProgramStart } from '../readiness.ts';
import { runAfterStart } from './after-start.ts';
import { foldersInMemory, prepareAtGate } from './at-gate.ts';
import { captureContainer, heldByImage } from './capture.ts';
import { attachConsole } from './console.ts';
import { ContainerChannel } from './container-channel.ts';
import type { Ending } from './container-diagnosis.ts';
import { ContainerDiagnosis } from './container-diagnosis.ts';
import { type ContainerSetup, containerOptions } from './container-options.ts';
import { copyFiles } from './copied-files.ts';
import { healthCheckOf, whyUnhealthy } from './health.ts';
import { type Program, programOf } from './program.ts';
import { QuickChannel } from './quick-channel.ts';
import { RestartPolicy } from './restart-policy.ts';

export interface GuestSetup extends ContainerSetup {
  onConsole(bytes: Buffer): void;
  /** It has rebooted, which for a container means that its init ended, or its policy restarts it. */
  onRestart(): void;
}

const SYSTEMD_GRACE_SECONDS = 60;
const PROGRAM_GRACE_SECONDS = 3;
const LAST_WORDS_MS = 5000;

/** A guest that is a container. It starts with no network and waits at a gate until released. */
export class ContainerGuest implements DockerGuest {
  readonly plan: PlanGuest;
  readonly channel: Channel;
  readonly quickChannel: Channel;
  readonly initChannel: Channel;
  readonly bootsSystemd: boolean;
  readonly isWatchedBooting: boolean;
  readonly #engine: RunEngine;
  readonly #reporter: Reporter;
  readonly #setup: GuestSetup;
  readonly #container: Docker.Container;
  readonly #program: Program;
  readonly #policy: RestartPolicy;
  readonly #diagnosis: ContainerDiagnosis;
  readonly #lastEnding = Promise.withResolvers<Ending>();
  #console: Duplex | undefined;
  #consoleEnded: Promise<void> = Promise.resolve();
  #ending: Promise<Ending | undefined> = Promise.resolve(undefined);
  #booting: Promise<unknown> = Promise.resolve();
  /** Fires when we stop it, which is no reason to start it again. */
  #stopping = new AbortController();
  #hasEnded = false;
  #pid = 0;
  #state: GuestState = 'created';

  private constructor(
    engine: RunEngine,
    reporter: Reporter,
    setup: GuestSetup,
    container: Docker.Container,
    program: Program,
  ) {
    this.plan = setup.plan;
    this.channel = new ContainerChannel(setup.plan.name, container);
    this.quickChannel = new QuickChannel(setup.plan.name, container);
    this.initChannel = new QuickChannel(setup.plan.name, container);
    this.bootsSystemd = program.isSystemd;
    this.isWatchedBooting = !program.isSystemd;
    this.#engine = engine;
    this.#reporter = reporter;
    this.#setup = setup;
    this.#container = container;
    this.#program = program;
    this.#diagnosis = new ContainerDiagnosis(setup);
    this.#policy = new RestartPolicy(setup.container?.settings);
  }

  static async create(
    engine: RunEngine,
    reporter: Reporter,
    setup: GuestSetup,
  ): Promise<ContainerGuest> {
    if (vmImageOf(setup.image.config)) {
      const message = `"${setup.plan.name}" is to run as a container, and its image is a VM's disk.`;
      throw new StudioError('image-needs-vm', message, 'Pass `--runtime vm`.');
    }
    const program = programOf(setup.image, setup.container?.settings);
    const options = containerOptions(engine, setup, program);
    const container = await engine.docker.createContainer(options);
    // A built image holds the files already, as its recipes left them.
    if (setup.container && !heldByImage(setup.image))
      await copyFiles(container, setup.container, foldersInMemory(setup, program));
    return new ContainerGuest(engine, reporter, setup, container, program);
  }

  /** Starts the container as far as its gate. */
  async start(): Promise<Target> {
    await this.#attachConsole();
    try {
      await this.#container.start();
    } catch (error) {
      this.#stopping.abort();
      this.#console?.destroy();
      throw this.#diagnosis.failure(
        'guest-start-failed',
        `could not start: ${messageOf(error).trim()}`,
      );
    }
    this.#become('created');
    await prepareAtGate(this.channel, this.#setup, this.#program);
    const target = await this.target();
    this.#pid = target.pid;
    return target;
  }

  async #attachConsole(): Promise<void> {
    this.#stopping = new AbortController();
    const { signal } = this.#stopping;
    const startedAt = performance.now();
    this.#console = await attachConsole(this.#container, this.#program, (bytes) => {
      this.#diagnosis.hearConsole(bytes);
      this.#setup.onConsole(bytes);
    });
    let wantsReboot = false;
    this.#consoleEnded = closed(this.#console).then(() => {
      wantsReboot = this.#state === 'ready' && this.#diagnosis.wantsReboot;
      this.#become('exited');
      if (wantsReboot) this.#setup.onRestart();
    });
    this.#ending = this.#consoleEnded
      .then(() => (wantsReboot || signal.aborted ? undefined : this.#noteEnding(startedAt, signal)))
      .catch(() => undefined);
  }

  async #noteEnding(startedAt: number, stopping: AbortSignal): Promise<Ending> {
    const { StatusCode: status } = await this.#container.wait();
    const ranOutOfMemory = (await this.#container.inspect()).State.OOMKilled;
    const restartsInMs = this.#policy.next(status, performance.now() - startedAt);
    const ending = { status, ranOutOfMemory, restartsInMs };
    if (restartsInMs === undefined) {
      this.#hasEnded = true;
      this.#lastEnding.resolve(ending);
    } else {
      const paused = delay(restartsInMs, undefined, { signal: stopping });
      Promise.all([paused, this.#booting]).then(this.#setup.onRestart, () => {});
    }
    return ending;
  }

  async target(): Promise<Target> {
    const target = await targetOf(this.#container);
    if (target.pid === 0) throw this.#diagnosis.failure('guest-exited', 'has stopped');
    return target;
  }

  release(): void {
    this.#console?.write('\n');
    this.#become('booting');
  }

  waitUntilReady(timeoutMs: number, shell: HelperShell): Promise<void> {
    const booting = this.#boot(timeoutMs, shell);
    this.#booting = booting;
    return booting;
  }

  async #boot(timeoutMs: number, shell: HelperShell): Promise<void> {
    const reporter = this.#reporter;
    const { container } = this.#setup;
    const target = { id: this.#container.id, pid: this.#pid };
    const { bootsSystemd } = this;
    const outcome = this.isWatchedBooting
      ? await watchProgramStart(shell, target, {
          onlyWaits: onlyWaits(this.#program.argv),
          hasInit: container?.settings.init ?? false,
          timeoutMs,
          signal: reporter.signal,
        })
      : await waitForBoot(reporter, this.channel, { bootsSystemd, timeoutMs, pollSeconds: 0.05 });
    if (outcome === 'timed-out') {
      throw this.#diagnosis.failure(
        'readiness-timeout',
        `was not ready within ${timeoutMs / 1000} s`,
      );
    }
    if (outcome === 'stopped' || this.#state === 'exited') {
      // Its last words, which say why, may still be on their way.
      const ending = await within(LAST_WORDS_MS, this.#ending);
      // A guest with settings may have one job to do, or be meant to try until another is up.
      if (container && ending && (ending.status === 0 || ending.restartsInMs !== undefined)) return;
      throw this.#diagnosis.stopped('stopped while it was booting', ending);
    }
    if (container) await runAfterStart(reporter, this.channel, container, timeoutMs);
    if (this.#state === 'booting') this.#become('ready');
  }

  async waitUntilHealthy(signal: AbortSignal): Promise<void> {
    const { container, image } = this.#setup;
    const check = container && healthCheckOf(image, container.settings.healthcheck);
    if (!check) return;
    await this.#reporter.stage('health-check', { guest: this.plan.name }, async () => {
      const complaint = await whyUnhealthy(this.channel, check, {
        hasEnded: () => this.#hasEnded,
        signal,
      });
      if (complaint === undefined) return;
      const ending = this.#hasEnded ? await this.#lastEnding.promise : undefined;
      if (ending?.status === 0) return;
      if (ending) throw this.#diagnosis.stopped('stopped before it was healthy', ending);
      throw this.#diagnosis.unhealthy(complaint);
    });
  }

  async waitUntilCompleted(timeoutMs: number, signal: AbortSignal): Promise<void> {
    const ended = unlessAborted(this.#lastEnding.promise, signal);
    const ending = await within(timeoutMs, ended);
    if (ending?.status === 0) return;
    if (ending) throw this.#diagnosis.stopped('failed, and others wait for it to complete', ending);
    throw this.#diagnosis.failure(
      'readiness-timeout',
      `did not complete within ${timeoutMs / 1000} s`,
    );
  }

  async shutDown(): Promise<void> {
    // A first process that is no init, such as a shell, often ignores the request.
    const usual = this.bootsSystemd ? SYSTEMD_GRACE_SECONDS : PROGRAM_GRACE_SECONDS;
    const grace = Math.ceil(this.#setup.container?.settings.stop_grace_s ?? usual);
    this.#stopping.abort();
    const stopped = this.#container.stop({ t: grace }).catch((error: unknown) => {
      if (statusOf(error) !== 304) throw error;
    });
    await unlessAborted(stopped, this.#reporter.signal);
    await this.#consoleEnded;
  }

  capture(tag: string, labels: Record<string, string>): Promise<string> {
    const { image, container } = this.#setup;
    const readOnly = container?.settings.mounts?.filter(({ read_only }) => read_only) ?? [];
    return captureContainer(this.#engine, this.#container, {
      tag,
      config: { ...image.config, Labels: { ...image.config.Labels, ...labels } },
      unchanged: readOnly.map(({ target }) => target),
    });
  }

  async remove(): Promise<void> {
    this.#stopping.abort();
    await this.#container.remove({ force: true, v: true });
    await this.#consoleEnded;
    this.#become('removed');
  }

  #become(state: GuestState): void {
    this.#state = state;
    this.#reporter.emit({ type: 'guest', guest: this.plan.name, kind: 'container', state });
  }
}
