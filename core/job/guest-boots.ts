import { exec } from '../channel/operations.ts';
import type { Guest } from '../runtime/guest.ts';
import { DEFAULT_READINESS_SECONDS } from '../runtime/live-range.ts';
import type { GuestState, RunEvent } from '../runtime/run-events.ts';
import { waitUntil } from '../waiting.ts';

const REBOOT_MS = DEFAULT_READINESS_SECONDS * 1000;
const QUESTION_MS = 10_000;
/** How long after it stops answering a guest that is going down is seen to have. */
const LAST_MOMENTS_MS = 5000;

/** `reboot` returns at once, and the guest then takes commands for some seconds more. */
const IS_STOPPING = `read -r first </proc/1/comm
[ "$first" != systemd-shutdow ] && [ "$(systemctl is-system-running)" != stopping ] || echo stopping`;

/** Follows a run's events, to hold a call back while its guest reboots. */
export class GuestBoots {
  /** Each change is a new object, so that a whole reboot between two looks is still seen. */
  readonly #changes = new Map<string, { state: GuestState }>();
  readonly #restarting = new Set<unknown>();

  see(event: RunEvent): void {
    if (event.type === 'guest') this.#changes.set(event.guest, { state: event.state });
    if (event.type !== 'stage' || event.stage !== 'restart') return;
    if (event.status === 'start') this.#restarting.add(event.fields.guest);
    else this.#restarting.delete(event.fields.guest);
  }

  /** Returns once the guest is up, or is not coming back: the call that follows then says why. */
  async waitFor(guest: Guest, signal: AbortSignal): Promise<void> {
    const { name } = guest.plan;
    const state = (): GuestState => this.#changes.get(name)?.state ?? 'ready';
    const isSettled = (): boolean => !this.#restarting.has(name) && state() !== 'booting';
    while (await waitUntil(isSettled, { timeoutMs: REBOOT_MS, signal })) {
      if (state() !== 'ready' || !guest.bootsSystemd) return;
      const before = this.#changes.get(name);
      const timeoutMs = await timeToGoDown(guest, signal);
      const hasChanged = (): boolean => this.#changes.get(name) !== before || !isSettled();
      if (!(await waitUntil(hasChanged, { timeoutMs, signal }))) return;
    }
  }
}

/** Zero for a guest that is staying up. */
async function timeToGoDown({ channel }: Guest, signal: AbortSignal): Promise<number> {
  const options = { budgetMs: QUESTION_MS, signal };
  const answer = await exec(channel, channel.script(IS_STOPPING), options).catch(() => undefined);
  signal.throwIfAborted();
  if (answer?.stdout.includes('stopping')) return REBOOT_MS;
  return answer?.rc === 0 ? 0 : LAST_MOMENTS_MS;
}
