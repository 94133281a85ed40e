/**
 * Enforces `disk_gb` on container guests, which most storage drivers cannot. Measuring a guest is
 * costly and reading the disk's free space is not, so guests are measured only once enough of the
 * disk has been taken for one of them to be near its limit.
 */

import { setTimeout as delay } from 'node:timers/promises';
import type Docker from 'dockerode';
import { errnoOf, messageOf } from '../../base/errors.ts';
import { quote } from '../../base/shell-text.ts';
import type { Reporter } from '../run-context.ts';
import type { DockerGuest } from './docker-guest.ts';
import type { RunEngine } from './engine/labels.ts';
import type { HelperShell } from './helpers/helper-shell.ts';
import { requireRunning, type Target } from './helpers/wiring-helper.ts';

const GIBIBYTE = 2 ** 30;
const PACE_MS = 250;
/** So that a guest at the edge of its limit is not measured for every line that anyone logs. */
const SMALLEST_STEP_BYTES = 32 * 2 ** 20;

export interface DiskGuardSetup {
  guests: DockerGuest[];
  withWiringHelper<T>(work: (shell: HelperShell) => Promise<T>): Promise<T>;
  onStopped(stop: { guest: string; used_bytes: number; disk_gb: number }): void;
}

const limitOf = ({ plan }: DockerGuest): number => plan.resources.disk_gb * GIBIBYTE;

/** Prints KiB, a line for each folder and for each deleted file that the guest still holds. */
function usageScript(target: Target, folders: string[]): string {
  // By the engine's own paths, since a guest can move its mount points.
  const paths = folders.map((folder) => `/proc/$engine/root${quote(folder)}`);
  return `${requireRunning(target)}
engine=$(sed -n 's/^PPid:\\s*//p' /proc/${target.pid}/status)
set +e; exec 2>/dev/null
${paths.length > 0 ? `du -skx ${paths.join(' ')} | cut -f 1` : ''}
for process in $(grep -l ${target.id} /proc/[0-9]*/cgroup); do
  echo "\${process%/*}/fd" "\${process%/*}/map_files"
done | xargs -r sh -c 'find "$@" -lname "* (deleted)" ! -lname "/memfd:*" ! -lname "/dev/*" ! -lname "/SYSV*" -exec stat -L -c "%b %d %i" {} +' find |
  sort -u | while read -r blocks _; do echo $((blocks / 2)); done
true`;
}

async function bytesUsed(container: Docker.Container, shell: HelperShell): Promise<number> {
  const { GraphDriver, Mounts, State } = await container.inspect();
  const { UpperDir: changes } = (GraphDriver?.Data ?? {}) as { UpperDir?: string };
  const volumes = Mounts.filter(({ Type, RW }) => Type === 'volume' && RW).map(
    ({ Source }) => Source,
  );
  const target = { id: container.id, pid: State.Pid };
  const lines = await shell.run(usageScript(target, changes ? [changes, ...volumes] : volumes));
  const measured = (lines.match(/^\d+$/gm) ?? []).reduce((sum, kib) => sum + 1024 * Number(kib), 0);
  if (changes) return measured;
  // On any driver, each of these can only be too high: one counts a sparse file's holes, one the image.
  const sized: object = await container.inspect({ size: true } as Docker.ContainerInspectOptions);
  const whole = await shell.run(`du -skx /proc/${target.pid}/root/ 2>/dev/null | cut -f 1`);
  const written = Number('SizeRw' in sized ? sized.SizeRw : Infinity);
  return measured + Math.min(written, 1024 * Number(whole));
}

async function freeBytes(shell: HelperShell): Promise<number> {
  const [blocks = 0, size = 0] = (await shell.run("exec stat -f -c '%a %S' /"))
    .split(' ')
    .map(Number);
  return blocks * size;
}

export class DiskGuard {
  readonly #engine: RunEngine;
  readonly #reporter: Reporter;
  readonly #setup: DiskGuardSetup;
  /** What each guest had left when last measured. One that we stopped has no entry. */
  readonly #room = new Map<DockerGuest, number>();
  /** Taken from the disk since then, by anyone. */
  #taken = 0;
  #measuring: Promise<void> | undefined;
  #isEnded = false;

  constructor(engine: RunEngine, reporter: Reporter, setup: DiskGuardSetup) {
    this.#engine = engine;
    this.#reporter = reporter;
    this.#setup = setup;
    for (const guest of setup.guests) {
      if (guest.plan.kind === 'container') this.#room.set(guest, limitOf(guest));
    }
  }

  /** Any container of the run's lives on the same disk as its guests, and the fabric outlasts them. */
  async start(fabric: HelperShell): Promise<void> {
    if (this.#room.size === 0) return;
    // It fails only once the fabric has gone.
    void this.#watchFreeSpace(fabric, await freeBytes(fabric)).catch(() => {});
  }

  /** A guest that was stopped comes back with its files, and so with no room. */
  restarted(guest: DockerGuest): void {
    if (guest.plan.kind === 'container' && !this.#room.has(guest)) this.#room.set(guest, 0);
  }

  async end(): Promise<void> {
    this.#isEnded = true;
    await this.#measuring;
  }

  async #watchFreeSpace(fabric: HelperShell, atStart: number): Promise<void> {
    for (let before = atStart; !this.#isEnded; ) {
      await delay(PACE_MS, undefined, { ref: false });
      const free = await freeBytes(fabric);
      this.#taken += Math.max(0, before - free);
      before = free;
      this.#measureIfDue();
    }
  }

  /** At half, so that the helper is up before the other half has gone. */
  #isAtRisk(guest: DockerGuest): boolean {
    return this.#taken >= Math.max(SMALLEST_STEP_BYTES, (this.#room.get(guest) ?? Infinity) / 2);
  }

  #isDue(): boolean {
    return !this.#isEnded && [...this.#room.keys()].some((guest) => this.#isAtRisk(guest));
  }

  #measureIfDue(): void {
    if (this.#measuring || !this.#isDue()) return;
    const measureWhileDue = async (shell: HelperShell): Promise<void> => {
      while (this.#isDue()) {
        await this.#measure(shell);
        await delay(2 * PACE_MS);
      }
    };
    this.#measuring = this.#setup
      .withWiringHelper(measureWhileDue)
      .catch((error: unknown) => {
        const message = `The guests' disk use could not be measured: ${messageOf(error)}`;
        this.#reporter.emit({ type: 'notice', code: 'disk-unmeasured', message });
        this.#taken = 0;
      })
      .finally(() => {
        this.#measuring = undefined;
      });
  }

  async #measure(shell: HelperShell): Promise<void> {
    const atRisk = [...this.#room.keys()].filter((guest) => this.#isAtRisk(guest));
    for (const [guest, room] of this.#room) this.#room.set(guest, room - this.#taken);
    this.#taken = 0;
    for (const guest of atRisk) {
      if (this.#isEnded) return;
      // A guest that is not running writes nothing.
      const target = await guest.target().catch((error: unknown) => {
        if (errnoOf(error) !== 'guest-exited') throw error;
      });
      if (!target) this.#room.delete(guest);
      else await this.#enforce(guest, this.#engine.docker.getContainer(target.id), shell);
    }
  }

  async #enforce(
    guest: DockerGuest,
    container: Docker.Container,
    shell: HelperShell,
  ): Promise<void> {
    const used_bytes = await bytesUsed(container, shell);
    this.#room.set(guest, limitOf(guest) - used_bytes);
    if (used_bytes <= limitOf(guest)) return;
    this.#room.delete(guest);
    const { name, resources } = guest.plan;
    this.#setup.onStopped({ guest: name, used_bytes, disk_gb: resources.disk_gb });
    const used = (used_bytes / GIBIBYTE).toFixed(1);
    const message = `"${name}" was stopped: it wrote ${used} GiB, and its "disk_gb" is ${resources.disk_gb}.`;
    this.#reporter.emit({ type: 'notice', code: 'disk-limit', message });
    // The first keeps its restart policy from bringing it back, and the second allows it no grace.
    await Promise.allSettled([guest.shutDown(), container.kill()]);
  }
}
