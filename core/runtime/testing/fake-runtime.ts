/** A runtime with no machine behind it, whose steps a test can break. Its guests only echo. */
import { StudioError } from '../../base/errors.ts';
import { unlessAborted } from '../../base/waiting.ts';
import type { Plan } from '../../model/plan/types.ts';
import type { Image } from '../images/image.ts';
import type { ImageStore, StoredImage } from '../images/image-store.ts';
import { type BootOptions, type Guest, type LiveRange, unknownGuest } from '../live-range.ts';
import type { Sensors } from '../recording/observers.ts';
import type { Recorder } from '../recording/recorder.ts';
import type { RunContext } from '../run-context.ts';
import type { RangeRuntime } from '../runtime.ts';

const MEMORY_MB = 4096;

/** `wiring` comes before any guest runs, and `guest-boot` after. */
type Step = 'wiring' | 'guest-boot' | 'remove';

const notFaked = () => Promise.reject(new Error('The fake runtime has no networks or terminals.'));

function fakeImageStore(stored: Map<string, StoredImage>): ImageStore {
  const lookUp = (name: string) =>
    [...stored.values()].find(({ id, tags }) => id === name || tags.includes(name));
  const find = async (name: string) => {
    const image = lookUp(name);
    return image && { id: image.id, config: { Labels: image.labels } };
  };
  return {
    find,
    findForGuest: ({ image }) => find(image.name),
    async ensureForGuests(_, guests) {
      for (const { image } of guests) if (!lookUp(image.name)) addImage(stored, image.name, {});
      const found = guests.map(
        async ({ name, image }) => [name, (await find(image.name)) as Image] as const,
      );
      return new Map(await Promise.all(found));
    },
    list: async ({ name = '*', labels = {} }) =>
      [...stored.values()].filter(
        (image) =>
          image.tags.some((tag) => new RegExp(`^${name.replace('*', '.*')}(:|$)`).test(tag)) &&
          Object.entries(labels).every(([key, value]) =>
            value === true ? key in image.labels : image.labels[key] === value,
          ),
      ),
    ownBytes: async () => 0,
    remove: async (name) => stored.delete(lookUp(name)?.id ?? ''),
  };
}

function addImage(stored: Map<string, StoredImage>, tag: string, labels: Record<string, string>) {
  const id = `sha256:${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString('hex')}`;
  stored.set(id, { id, tags: [tag], labels, bytes: 0 });
  return id;
}

export class FakeRuntime implements RangeRuntime {
  readonly address = 'fake://';
  readonly #images = new Map<string, StoredImage>();
  readonly imageStore = fakeImageStore(this.#images);
  /** Each is called, and waited for, at its step. */
  readonly faults: Partial<Record<Step, () => unknown>> = {};
  /** By id, with the guests that are up. */
  readonly #runs = new Map<string, { project: string; up: Set<string> }>();
  readonly #watchers = new Set<(lost: StudioError) => void>();
  #loss: StudioError | undefined;

  /** From now on every call fails, until `comeBack`. With `isSilent`, a watch tells only when checked. */
  lose({ isSilent = false } = {}): void {
    const details = { silent_s: 0 };
    this.#loss = new StudioError('engine-connection-lost', 'It is gone.', 'Wait.', { details });
    if (!isSilent) for (const report of this.#watchers) report(this.#loss);
  }

  comeBack(): void {
    this.#loss = undefined;
  }

  watch(onLost: (lost: StudioError) => void) {
    let reported: StudioError | undefined;
    const report = (lost: StudioError) => {
      if (!this.#watchers.delete(report)) return;
      reported = lost;
      onLost(lost);
    };
    this.#watchers.add(report);
    return {
      check: async () => this.#loss && report(this.#loss),
      stop: () => {
        this.#watchers.delete(report);
        return reported;
      },
    };
  }

  requireFits({ totals }: Plan): void {
    if (totals.memory_mb > MEMORY_MB)
      throw new StudioError('range-too-large', 'It does not fit.', 'Ask for less memory.');
  }

  async listRuns() {
    return [...this.#runs].map(([id, { project }]) => ({ id, project }));
  }

  async removeRun(id: string): Promise<void> {
    await this.#step('remove');
    this.#runs.get(id)?.up.clear();
    this.#runs.delete(id);
  }

  async createRange(run: RunContext, { plan, recorder }: BootOptions): Promise<LiveRange> {
    const up = new Set<string>();
    const become = (guest: string, state: 'ready' | 'exited') => {
      if (state === 'ready') up.add(guest);
      else up.delete(guest);
      run.emit({ type: 'guest', guest, kind: 'container', state });
    };
    const guest = (name: string): Guest => {
      const own = plan.guests.find((each) => each.name === name);
      if (!own) throw unknownGuest(plan, name);
      return {
        plan: own,
        bootsSystemd: false,
        channel: {
          guest: name,
          script: (text, ...args) => ['sh', '-c', text, 'sh', ...args],
          openTerminal: notFaked,
          run: async ([program, ...words], _, onOutput) => {
            if (!up.has(name) || this.#loss)
              throw new StudioError('channel-failed', `"${name}" has stopped.`, 'Restart it.');
            if (program === 'echo') await onOutput('stdout', Buffer.from(`${words.join(' ')}\n`));
            return { rc: 0, timedOut: false };
          },
        },
        shutDown: async () => become(name, 'exited'),
        capture: async (tag, labels) => addImage(this.#images, tag, labels),
      };
    };
    const observe = async (given: Recorder | undefined) => {
      recorder = given;
      await recorder?.observers.start(plan, () => this.#sensors(plan));
      recorder?.observers.guestsStarted(new Map(plan.guests.map(({ name }) => [name, name])));
      await recorder?.observers.declare(plan, []);
      await recorder?.checkpoint();
    };
    const collect = () => recorder?.observers.guestsReady((name) => guest(name).channel);
    const stage = (step: Step) =>
      run.stage(step, {}, () => unlessAborted(this.#step(step), run.signal));
    const range: LiveRange & { hasStartedGuests: boolean } = {
      plan,
      guest,
      hasStartedGuests: false,
      boot: async () => {
        this.#runs.set(run.runId, { project: run.project, up });
        await stage('wiring');
        await observe(recorder);
        run.signal.throwIfAborted();
        range.hasStartedGuests = true;
        for (const { name } of plan.guests) become(name, 'ready');
        await stage('guest-boot');
        collect();
      },
      recordFromNow: (given: Recorder) => observe(given).then(collect),
      restart: async (name: string) => become(guest(name).plan.name, 'ready'),
      endedGuests: async () => new Set<string>(),
      inspect: (work) =>
        work({ listeners: async () => new Map(), listenerUnits: notFaked, sweepPorts: notFaked }),
      withCopyOf: notFaked,
      workbench: notFaked,
      tryFlows: notFaked,
      startProber: notFaked,
      remove: async () => {
        await recorder?.observers.guestsStopping();
        up.clear();
        await recorder?.observers.guestsRemoved();
        await this.removeRun(run.runId);
      },
    };
    return range;
  }

  async #step(step: Step): Promise<void> {
    await this.faults[step]?.();
    if (this.#loss) throw new Error('socket hang up');
  }

  #sensors({ networks }: Plan): Sensors {
    const counts = { restarts: 0, kernel_drops: 0, shipped_chunks: 0, watermark_wall: null };
    return {
      captures: networks.map(({ name }) => ({
        stream: `pcap/${name}`,
        heartbeat: () => ({ source: `pcap/${name}`, state: 'running', ...counts }),
        catchUp: async () => !this.#loss,
      })),
      unsupported: 'the fake runtime has no kernel',
      listen: async () => {},
      startCanaries: async () => {},
      poll() {},
      catchUpWitness: () => undefined,
      watchFile: async () => {},
      stop: async () => !this.#loss,
    };
  }
}
