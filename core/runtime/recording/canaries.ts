import { randomBytes } from 'node:crypto';
import type { Duplex } from 'node:stream';
import { now } from '../../evidence/clock.ts';
import { CANARY_PREFIX } from '../../evidence/coverage/declaration.ts';
import { deferred, within } from '../../waiting.ts';
import { closed, demultiplexer } from '../engine/streams.ts';
import type { Fabric } from '../network/fabric.ts';
import type { Workplace } from '../workplace.ts';
import { lineReader, perlScript } from './helper-script.ts';
import type { LineBatch } from './line-batch.ts';

const PACE_MS = 500;
/** Several times the pace, so that a busy machine's late canary is not taken for blindness. */
export const CANARY_PERIOD_SECONDS = 3;
const ANSWER_TIMEOUT_MS = 5000;

/** The address that a segment's canaries come from and go to. No device has it. */
export function canaryMac({ devices }: Fabric, segment: string): string {
  return devices.bridgeMac(segment).replace(/^(\w\w:\w\w:\w\w):\w\w/, '$1:02');
}

/** Sends a fresh nonce through every capture and the exec witness, and writes down that it did. */
export class Canaries {
  readonly #place: Workplace;
  readonly #fabric: Fabric;
  readonly #segments: string[];
  readonly #log: LineBatch;
  #sender: Duplex | undefined;
  #onEcho: (line: string) => void = () => {};
  #sending: Promise<string | undefined> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(place: Workplace, fabric: Fabric, segments: string[], log: LineBatch) {
    this.#place = place;
    this.#fabric = fabric;
    this.#segments = segments;
    this.#log = log;
  }

  /** Starts the sender, inside the fabric. A failure shows as canaries that are never sent. */
  async connect(): Promise<void> {
    const fabric = this.#fabric;
    const ports = this.#segments.flatMap((segment) => [
      fabric.devices.bridge(segment),
      `${fabric.devices.bridge(segment)}end`,
      canaryMac(fabric, segment).replaceAll(':', ''),
      segment,
    ]);
    try {
      const exec = await this.#place.engine.docker.getContainer(fabric.target.id).exec({
        Cmd: await perlScript('canaries', String(CANARY_PERIOD_SECONDS), CANARY_PREFIX, ...ports),
        ...{ AttachStdin: true, AttachStdout: true },
      });
      const sender = await exec.start({ hijack: true, stdin: true });
      const read = lineReader((line) => this.#onEcho(line));
      this.#sender = sender.on(
        'data',
        demultiplexer((_, bytes) => read(bytes)),
      );
      void closed(sender).then(() => {
        this.#sender = undefined;
        this.#onEcho('');
      });
    } catch {
      this.#sender = undefined;
    }
  }

  /** Returns once the first has been sent. */
  async start(): Promise<void> {
    this.#timer = setInterval(() => void this.#sendUnlessBusy(), PACE_MS).unref();
    await this.#sendUnlessBusy();
  }

  /** Sends one that follows everything done so far, and returns its nonce. */
  async sendNow(): Promise<string | undefined> {
    await this.#sending;
    return this.#sendUnlessBusy();
  }

  /** Sends the last one, and returns its nonce. */
  async stop(): Promise<string | undefined> {
    clearInterval(this.#timer);
    await this.#sending;
    const last = this.#timer && (await this.#send());
    this.#sender?.destroy();
    return last;
  }

  #sendUnlessBusy(): Promise<string | undefined> {
    this.#sending ??= this.#send().finally(() => {
      this.#sending = undefined;
    });
    return this.#sending;
  }

  async #send(): Promise<string | undefined> {
    if (!this.#sender) await within(ANSWER_TIMEOUT_MS, this.connect());
    if (!this.#sender) return undefined;
    const nonce = randomBytes(8).toString('hex');
    const echo = deferred<string[] | undefined>();
    this.#onEcho = (line) => {
      const [echoed, ...counts] = line.split(' ');
      if (echoed === nonce || line === '') echo.resolve(line ? counts : undefined);
    };
    const before = now();
    this.#sender.write(`${nonce}\n`);
    const counts = await within(ANSWER_TIMEOUT_MS, echo.promise);
    if (!counts) return undefined;
    const frames = new Map(this.#segments.map((name, index) => [name, Number(counts[index])]));
    const rtt_ms = Math.ceil(((now().monotonic ?? 0) - (before.monotonic ?? 0)) * 1000);
    this.#log.add({ event: 'canary', nonce, rtt_ms, frames, ...before });
    return nonce;
  }
}
