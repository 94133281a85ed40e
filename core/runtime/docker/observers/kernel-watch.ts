import { within } from '../../../base/waiting.ts';
import { type KernelListener, KernelSession } from '../../recording/kernel/kernel-session.ts';
import type { RunEngine } from '../engine/labels.ts';
import { createHelper, type HelperContainer, startHelper } from '../helpers/helper-container.ts';
import { lineReader, perlScript } from '../helpers/helper-script.ts';
import type { Target } from '../helpers/wiring-helper.ts';

const ANSWER_TIMEOUT_MS = 60_000;

/** A helper that loads our programs into the engine's kernel. They see only what it is told to watch. */
export class KernelWatch {
  readonly #session: KernelSession;
  #helper: HelperContainer | undefined;

  constructor(slots: number, listener: KernelListener) {
    this.#session = new KernelSession('containers', slots, listener);
  }

  get ended(): Promise<void> {
    return this.#helper?.ended ?? Promise.resolve();
  }

  get whyNoLinks(): string | undefined {
    return this.#session.whyNoLinks;
  }

  /** Returns once its programs are running. */
  async start(engine: RunEngine, toolsImage: string): Promise<void> {
    const container = await createHelper(engine, {
      role: 'witness',
      image: toolsImage,
      argv: await perlScript('witness', ...this.#session.scriptArguments),
      // Docker 20.10 does not know BPF and PERFMON. SYS_PTRACE opens a guest's namespace, and
      // DAC_READ_SEARCH finds a planted file that is not root's.
      capabilities: ['SYS_ADMIN', 'SYS_PTRACE', 'DAC_READ_SEARCH', 'SETUID'],
      host: {
        ReadonlyRootfs: true,
        CpuShares: 65_536,
        PidMode: 'host',
        // Mounting cgroup v2 in the host's namespace turns nsdelegate off for the whole machine,
        // and with it what keeps a systemd guest from raising its own limits.
        CgroupnsMode: 'private',
        SecurityOpt: ['label=disable', 'no-new-privileges'],
      },
    });
    const read = lineReader((line) => this.#session.hear(line));
    let complaint = '';
    const helper = await startHelper(container, (name, bytes) => {
      if (name === 'stdout') read(bytes);
      else complaint = (complaint + bytes.toString()).slice(-400);
    });
    this.#helper = helper;
    const started = this.#session.start((text) => helper.stdin.write(text));
    const outcome = await within(ANSWER_TIMEOUT_MS, Promise.race([started, helper.ended]));
    if (outcome === true) return;
    this.stop();
    throw outcome ?? new Error(complaint.trim() || 'it did not start');
  }

  /** Gives a slot to a container, in place of any that had it. False when that has stopped. */
  watch(slot: number, { id, pid }: Target): Promise<boolean> {
    return this.#isDone(this.#session.ask(`watch ${slot} ${pid} ${id}`));
  }

  /** False when the container has no such file. */
  watchFile(slot: number, target: Target, path: string): Promise<boolean> {
    return this.#isDone(this.#session.mark(slot, target, path));
  }

  async #isDone(answered: Promise<boolean>): Promise<boolean> {
    return (await within(ANSWER_TIMEOUT_MS, Promise.race([answered, this.ended]))) === true;
  }

  stop(): void {
    this.#helper?.stdin.end();
  }
}
