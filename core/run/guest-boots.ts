import { waitUntil } from '../base/waiting.ts';
import type { GuestState, RunEvent } from '../format/run/events.ts';
import { exec } from '../runtime/channel/operations.ts';
import type { Guest } from '../runtime/live-range.ts';
import { DEFAULT_READINESS_SECONDS } from '../runtime/live-range.ts';

const REBOOT_MS = DEFAULT_READINESS_SECONDS * 1000;
const QUESTION_MS = 10_000;
/** The engine reports the end of a guest 10 s late if a command was starting in it just then. */
const LAST_MOMENTS_MS = 30_000;

/** `reboot` returns at once, and the guest then takes commands for some seconds more. */
const STATE = `read -r first </proc/1/comm
[ "$first" != systemd-shutdow ] || exec echo stopping
command -v systemctl >/dev/null || exec echo running
systemctl is-system-running`;
/** In its last moments systemd gives no answer at all, so only these mean that it is staying. */
const STAYING = /^(running|degraded|starting|initializing|maintenance)$/m;

/** Follows a run's events, to hold a call back while its guest reboots. */
export class GuestBoots {
  /** Each change is a new object, so that a whole reboot between two looks is still seen. */
  readonly #changes = new Map<string, { state: GuestState }>();
  readonly #restarting = new Set<unknown>();
  /** Boots that seemed to be ending and did not, so that a broken guest delays only one call. */
  readonly #falseAlarms = new Map<string, unknown>();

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
      const before = this.#changes.get(name);
      if (state() !== 'ready' || !guest.bootsSystemd) return;
      if (this.#falseAlarms.has(name) && this.#falseAlarms.get(name) === before) return;
      const hasChanged = (): boolean => this.#changes.get(name) !== before || !isSettled();
      const changesWithin = (timeoutMs: number): Promise<boolean> =>
        waitUntil(hasChanged, { timeoutMs, signal });
      let answer = await askInit(guest, signal);
      // It may yet begin its last step, in which systemd can wait for 90 s.
      if (answer === 'silent' && !(await changesWithin(LAST_MOMENTS_MS)))
        answer = await askInit(guest, signal);
      if (await changesWithin(answer === 'stopping' ? REBOOT_MS : 0)) continue;
      if (answer !== 'staying') this.#falseAlarms.set(name, before);
      return;
    }
  }
}

async function askInit(
  { channel, initChannel = channel }: Guest,
  signal: AbortSignal,
): Promise<'staying' | 'stopping' | 'silent'> {
  const options = { budgetMs: QUESTION_MS, signal };
  const answer = await exec(initChannel, channel.script(STATE), options).catch(() => undefined);
  signal.throwIfAborted();
  const state = String(answer?.stdout);
  if (state.includes('stopping')) return 'stopping';
  return STAYING.test(state) ? 'staying' : 'silent';
}
