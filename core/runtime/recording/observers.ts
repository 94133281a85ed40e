import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Channel } from '../../channel/channel.ts';
import type { Collector } from '../../definition/collectors.ts';
import { jsonLine } from '../../evidence/canonical-json.ts';
import { instant, now } from '../../evidence/clock.ts';
import {
  COVERAGE_STREAM,
  type Declaration,
  type DeclaredSource,
  type Mark,
} from '../../evidence/coverage/declaration.ts';
import { legalStreamName } from '../../evidence/format.ts';
import type { RecordWriter } from '../../evidence/writer.ts';
import type { Plan } from '../../plan/types.ts';
import { containmentPolicy } from '../../receipt/policy.ts';
import { allFinished } from '../../waiting.ts';
import type { Fabric } from '../network/fabric.ts';
import type { Target } from '../network/wiring-helper.ts';
import type { Workplace } from '../workplace.ts';
import { CANARY_PERIOD_SECONDS, Canaries } from './canaries.ts';
import { ExecWitness } from './exec-witness.ts';
import { LineBatch } from './line-batch.ts';
import { SegmentCapture } from './segment-capture.ts';
import type { RecordingSettings } from './settings.ts';
import { exportTelemetry } from './telemetry.ts';
import { POLL_BUDGET_SECONDS, readerFor } from './telemetry-readers.ts';

export interface ObserverSetup {
  host: RecordWriter;
  driver: RecordWriter;
  collectors: Collector[];
  settings: RecordingSettings;
}

/** Everything that watches a run, and the promise to the record that it will. Call in this order. */
export class Observers {
  readonly captures: SegmentCapture[] = [];
  stoppedCleanly = true;
  readonly #place: Workplace;
  readonly #setup: ObserverSetup;
  readonly #log: LineBatch;
  readonly #pinned = new Set<string>();
  readonly #telemetryEnd = new AbortController();
  #collectors: Collector[] = [];
  #telemetry: Promise<void>[] = [];
  #canaries: Canaries | undefined;
  #witness: ExecWitness | undefined;
  #isDeclared = false;

  constructor(place: Workplace, setup: ObserverSetup) {
    this.#place = place;
    this.#setup = setup;
    this.#log = new LineBatch(setup.host, COVERAGE_STREAM);
    setMaxListeners(0, this.#telemetryEnd.signal);
  }

  /** Returns once every capture and the witness are listening. */
  async start(fabric: Fabric, plan: Plan, toolsImage: string): Promise<void> {
    const { host, driver, settings } = this.#setup;
    const segments = plan.networks.map(({ name }) => name);
    for (const segment of segments) {
      const setup = { segment, fabric, toolsImage, settings, writer: host };
      this.captures.push(new SegmentCapture(this.#place, setup));
    }
    // A build may boot only some of a range's guests.
    this.#collectors = this.#setup.collectors.filter(({ guest }) =>
      plan.guests.some(({ name }) => name === guest),
    );
    this.#canaries = new Canaries(this.#place, fabric, segments, this.#log);
    if (settings.execWitness) {
      const guests = plan.guests.map(({ name }) => name);
      const setup = { writer: driver, toolsImage, guests, fabricId: fabric.target.id };
      this.#witness = new ExecWitness(this.#place, setup);
    }
    await allFinished([
      ...this.captures.map((capture) => capture.start()),
      this.#canaries.connect(),
      this.#witness?.start() ?? Promise.resolve(),
    ]);
  }

  /** Pins each guest's session and has it watched. For guests at their gate, first or after a restart. */
  async guestsStarted(targets: Map<string, Target>): Promise<void> {
    const stamp = now();
    const pins = [...targets].map(([guest, { id, pid }]) => {
      const session = createHash('sha256').update(`${id}:${pid}:${stamp.wall}`).digest('hex');
      const event = this.#pinned.has(guest) ? 're-pinned' : 'pinned';
      this.#pinned.add(guest);
      return jsonLine({ event, guest, session: session.slice(0, 32), ...stamp });
    });
    this.#setup.driver.append('session', pins.join(''), instant(stamp));
    await this.#witness?.watch(targets);
  }

  /** Says what will be observed and under what policy, and opens the time that this holds for. */
  async declare(plan: Plan, uplinks: string[]): Promise<void> {
    const reason = this.#witness ? this.#witness.unsupported : 'the exec witness is turned off';
    const execs = plan.guests.map(({ name }) => legalStreamName(`exec/${name}`));
    const pcaps = plan.networks.map(({ name }) => legalStreamName(`pcap/${name}`));
    const throughout = {
      period_s: CANARY_PERIOD_SECONDS,
      from: 'release',
      until: 'removed',
    } as const;
    const proven = [...pcaps, ...(reason ? [] : execs)];
    const declaration: Declaration = {
      event: 'declare',
      version: 1,
      sources: [
        ...proven.map((stream) => ({ stream, proof: 'canaries' as const, ...throughout })),
        ...this.#collectors.map((collector) => this.#telemetrySource(collector)),
        { stream: 'clock', proof: 'clocks', ...throughout },
      ],
      unobserved: reason ? execs.map((stream) => ({ stream, reason })) : [],
      policy: containmentPolicy(plan, uplinks),
    };
    this.#isDeclared = true;
    this.#log.add({ ...declaration, ...now() });
    await this.#canaries?.start();
    this.#mark('release');
  }

  guestsReady(channelOf: (guest: string) => Channel): void {
    const { driver } = this.#setup;
    this.#mark('ready');
    this.#telemetry = this.#collectors.map((collector) => {
      const read = readerFor(channelOf(collector.guest), collector);
      return exportTelemetry(driver, collector, read, this.#telemetryEnd.signal);
    });
  }

  poll(withWitness: boolean): void {
    for (const capture of this.captures) capture.poll();
    if (withWitness) this.#witness?.poll();
  }

  /** Takes the last of each log, while its guest can still be read. */
  async guestsStopping(): Promise<void> {
    this.#mark('stopping');
    this.#telemetryEnd.abort();
    await Promise.all(this.#telemetry);
  }

  async guestsRemoved(): Promise<void> {
    this.#mark('removed');
    const lastCanary = await this.#canaries?.stop();
    this.#log.flush();
    const [clean] = await Promise.all([
      Promise.all(this.captures.map((capture) => capture.stop())),
      this.#witness?.stop(lastCanary),
    ]);
    this.stoppedCleanly = clean.every(Boolean);
  }

  #telemetrySource({ name, poll_s }: Collector): DeclaredSource {
    return {
      ...{ stream: `telemetry/${name}`, proof: 'polls', from: 'ready', until: 'stopping' },
      period_s: poll_s + POLL_BUDGET_SECONDS,
      max_quiet_s: this.#setup.settings.quietSeconds.get(name),
    };
  }

  #mark(mark: Mark): void {
    if (this.#isDeclared) this.#log.addNow({ event: 'mark', mark, ...now() });
  }
}
