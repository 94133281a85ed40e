import { quote } from '../../../base/shell-text.ts';
import type { RunEngine } from '../engine/labels.ts';
import type { HelperShell } from './helper-shell.ts';
import { createWiringHelper, openWiringShell, WIRING_CAPABILITIES } from './wiring-helper.ts';

const GUARDED = '/dev/shm/guarded';
// It finds processes by their cgroup at the last moment, since an id noted earlier may be reused.
const KILL_GUARDED = `[ ! -s ${GUARDED} ] ||
for found in $(cd /proc && grep -lsFf ${GUARDED} [0-9]*/cgroup); do kill -9 "\${found%/*}"; done`;
const SHED = [...WIRING_CAPABILITIES, 'SETPCAP'].map((name) => `-${name.toLowerCase()}`).join();

/**
 * Stops a run's containers when its owner's connection to the engine closes, as it does however the
 * owner dies. An owner that only stands still keeps the connection, and so its range. It begins as the
 * boot's wiring helper, which saves a container, and then keeps only the right to kill.
 */
export class Warden {
  readonly #shell: HelperShell;

  private constructor(shell: HelperShell) {
    this.#shell = shell;
  }

  static async start(engine: RunEngine, toolsImage: string): Promise<Warden> {
    const more = { role: 'warden', capabilities: ['KILL', 'SETPCAP'], host: { CpuShares: 65_536 } };
    const container = await createWiringHelper(engine, toolsImage, more);
    return new Warden(await openWiringShell(container, `trap ${quote(KILL_GUARDED)} EXIT`));
  }

  /** For one piece of work, after which it can wire nothing. */
  async asWiringHelper(work: (shell: HelperShell) => Promise<void>): Promise<void> {
    await work(this.#shell);
    await this.#shell.run('mount -o remount,bind,ro /proc/sys');
    const shedding = ['setpriv', `--bounding-set=${SHED}`, `--inh-caps=${SHED}`, '--no-new-privs'];
    await this.#shell.restartUnder(shedding, KILL_GUARDED);
  }

  async guard(containerId: string): Promise<void> {
    // Anything shorter, such as an empty line, would match other processes too.
    if (!/^[0-9a-f]{64}$/.test(containerId))
      throw new Error(`${containerId} is no container's id.`);
    await this.#shell.run(`echo ${containerId} >>${GUARDED}`);
  }
}
