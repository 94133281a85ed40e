import { allFinished } from '../../../base/waiting.ts';
import type { Plan } from '../../../model/plan/types.ts';
import type { SensorSetup, Sensors } from '../../recording/observers.ts';
import type { Reporter } from '../../run-context.ts';
import type { RunEngine } from '../engine/labels.ts';
import type { Fabric } from '../network/fabric.ts';
import { Canaries } from './canaries.ts';
import { ExecWitness } from './exec-witness.ts';
import { SegmentCapture } from './segment-capture.ts';

/** tcpdump on each bridge, eBPF for the container guests, and the canaries that pass both. */
export class DockerSensors implements Sensors {
  readonly captures: SegmentCapture[];
  readonly witness: ExecWitness | undefined;
  readonly #canaries: Canaries;
  readonly #log: SensorSetup['log'];

  constructor(
    engine: RunEngine,
    reporter: Reporter,
    setup: SensorSetup & { plan: Plan; fabric: Fabric; toolsImage: string },
  ) {
    const { plan, fabric, toolsImage, host, driver, settings, log } = setup;
    const segments = plan.networks.map(({ name }) => name);
    const canaries = new Canaries(fabric, segments, log);
    const capture = { fabric, canaries, settings, writer: host };
    const guests = plan.guests.filter(({ kind }) => kind !== 'vm').map(({ name }) => name);
    const witness = { writer: driver, toolsImage, guests, canaries, fabric: fabric.target };
    this.#canaries = canaries;
    this.#log = log;
    this.captures = segments.map(
      (segment) => new SegmentCapture(reporter, { ...capture, segment }),
    );
    if (settings.execWitness && guests.length > 0)
      this.witness = new ExecWitness(engine, reporter, witness);
  }

  get unsupported(): string | undefined {
    return this.witness?.unsupported;
  }

  get whyNoLinks(): string | undefined {
    return this.witness?.whyNoLinks;
  }

  async watchFile(guest: string, path: string): Promise<void> {
    await this.witness?.watchFile(guest, path);
  }

  async listen(): Promise<void> {
    await allFinished<unknown>([
      ...this.captures.map((capture) => capture.start()),
      this.#canaries.connect(),
      this.witness?.start() ?? Promise.resolve(),
    ]);
  }

  startCanaries(): Promise<void> {
    return this.#canaries.start();
  }

  poll(withWitness: boolean): void {
    this.#canaries.poll();
    for (const capture of this.captures) capture.poll();
    if (withWitness) this.witness?.poll();
  }

  catchUpWitness(): Promise<boolean> | undefined {
    const { witness } = this;
    return witness && this.#canaries.sendNow().then((canary) => witness.catchUp(canary));
  }

  async stop(): Promise<boolean> {
    const lastCanary = await this.#canaries.stop();
    this.#log.flush();
    const [clean] = await Promise.all([
      Promise.all(this.captures.map((capture) => capture.stop(lastCanary))),
      this.witness?.stop(lastCanary),
    ]);
    return clean.every(Boolean);
  }
}
