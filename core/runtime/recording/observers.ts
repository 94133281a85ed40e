import { setMaxListeners } from 'node:events';
import { sha256 } from '../../base/sha256.ts';
import { containmentPolicy } from '../../format/receipt/policy.ts';
import { jsonLine } from '../../format/record/canonical-json.ts';
import { legalStreamName } from '../../format/record/format.ts';
import type { Declaration, DeclaredSource, Mark } from '../../format/streams/coverage.ts';
import type { Lines } from '../../format/streams/lines.ts';
import type { CaptureHeartbeat } from '../../format/streams/observers.ts';
import type { Collector } from '../../model/definition/collectors.ts';
import type { Plan, PlanGuest } from '../../model/plan/types.ts';
import { instant, now } from '../../storage/record/clock.ts';
import type { RecordWriter } from '../../storage/record/writer.ts';
import type { AgentSession } from '../channel/agent-session.ts';
import type { Channel } from '../channel/channel.ts';
import { ExecLog } from './exec-log.ts';
import { LineBatch } from './line-batch.ts';
import type { RecordingSettings } from './settings.ts';
import { TelemetryExport } from './telemetry.ts';
import { readerFor } from './telemetry-readers.ts';
import { VmWitness } from './vm-witness.ts';

export interface ObserverSetup {
  host: RecordWriter;
  driver: RecordWriter;
  collectors: Collector[];
  settings: RecordingSettings;
}

/** Packet capture on one segment. */
export interface Capture {
  readonly stream: string;
  heartbeat(): CaptureHeartbeat;
  /** Ships every packet so far. False when it cannot vouch for that. */
  catchUp(): Promise<boolean>;
}

/** A runtime's part: captures, the container guests' exec witness, and canaries that prove both. */
export interface Sensors {
  readonly captures: Capture[];
  /** Why the programs of container guests cannot be watched, if they cannot. */
  readonly unsupported?: string | undefined;
  /** Why their links cannot, though their programs can. */
  readonly whyNoLinks?: string | undefined;
  /** Returns once every capture and the witness are listening. */
  listen(): Promise<void>;
  /** Returns once the first has been sent. */
  startCanaries(): Promise<void>;
  poll(withWitness: boolean): void;
  watchFile(guest: string, path: string): Promise<void>;
  /** Undefined when there is no witness. */
  catchUpWitness(): Promise<boolean> | undefined;
  /** Waits for a last canary to come through. False when a capture did not end cleanly. */
  stop(): Promise<boolean>;
}

export interface SensorSetup extends ObserverSetup {
  /** Where each canary is written down. */
  log: LineBatch<'coverage'>;
}

const OPAQUE = 'the guest is opaque';
const THROUGHOUT = { from: 'release', until: 'removed' } as const;

const execStream = ({ name }: PlanGuest): string => legalStreamName(`exec/${name}`);

const linksStream = ({ name }: PlanGuest): string => legalStreamName(`links/${name}`);

/** A VM's witness starts with its agent, and is asked for its own canaries. */
function execSource(guest: PlanGuest): DeclaredSource {
  const stream = execStream(guest);
  return guest.kind === 'vm'
    ? { stream, proof: 'polls', from: 'ready', until: 'stopping' }
    : { stream, proof: 'canaries', ...THROUGHOUT };
}

function linksSource(guest: PlanGuest): DeclaredSource {
  return { ...execSource(guest), stream: linksStream(guest), proven_with: execStream(guest) };
}

/** Everything that watches a run, and the promise to the record that it will. Call in this order. */
export class Observers {
  /** By collector name. */
  readonly exports = new Map<string, TelemetryExport>();
  stoppedCleanly = true;
  readonly #setup: ObserverSetup;
  readonly #log: LineBatch<'coverage'>;
  readonly #pinned = new Set<string>();
  readonly #telemetryEnd = new AbortController();
  readonly #vmWitnesses = new Map<string, VmWitness>();
  #guests: PlanGuest[] = [];
  #collectors: Collector[] = [];
  #telemetry: Promise<void>[] = [];
  #ready: Promise<void> | undefined;
  #sensors: Sensors | undefined;
  #isDeclared = false;

  constructor(setup: ObserverSetup) {
    this.#setup = setup;
    this.#log = new LineBatch(setup.host, 'coverage');
    setMaxListeners(0, this.#telemetryEnd.signal);
  }

  get captures(): Capture[] {
    return this.#sensors?.captures ?? [];
  }

  /** Returns once the sensors are listening. */
  async start(plan: Plan, makeSensors: (setup: SensorSetup) => Sensors): Promise<void> {
    this.#sensors = makeSensors({ ...this.#setup, log: this.#log });
    // A build may boot only some of a range's guests.
    this.#collectors = this.#setup.collectors.filter(({ guest }) =>
      plan.guests.some(({ name }) => name === guest),
    );
    this.#guests = plan.guests;
    if (this.#setup.settings.execWitness) this.#prepareVmWitnesses();
    await this.#sensors.listen();
  }

  /** Pins the session of each guest that is at its gate, given something that names this boot of it. */
  guestsStarted(boots: Map<string, string>): void {
    const { wall } = now();
    // A VM with an agent is pinned when that answers.
    this.#pin(
      this.#guests
        .filter(({ name, machine }) => boots.has(name) && (machine?.opaque ?? true))
        .map(({ name }) => [name, sha256(`${boots.get(name)}:${wall}`).slice(0, 32)]),
    );
  }

  /** Pins a VM's session and has it watched: at boot, and after each reboot or restart of its agent. */
  async agentConnected(guest: string, session: AgentSession): Promise<void> {
    this.#pin([[guest, session.id]]);
    await this.#vmWitnesses.get(guest)?.attach(session);
  }

  /** Says what will be observed and under what policy, and opens the time that this holds for. */
  async declare(plan: Plan, uplinks: string[]): Promise<void> {
    const witnessed = plan.guests
      .filter((guest) => !this.#whyUnwitnessed(guest))
      .sort((one, other) => Number(one.kind === 'vm') - Number(other.kind === 'vm'));
    const whyNoLinks = ({ kind }: PlanGuest): string | undefined =>
      kind === 'vm' ? undefined : this.#sensors?.whyNoLinks;
    const pcaps = plan.networks.map(({ name }) => legalStreamName(`pcap/${name}`));
    const declaration: Declaration = {
      event: 'declare',
      version: 2,
      sources: [
        ...pcaps.map((stream) => ({ stream, proof: 'canaries' as const, ...THROUGHOUT })),
        ...witnessed.map(execSource),
        ...witnessed.filter((guest) => !whyNoLinks(guest)).map(linksSource),
        ...this.#collectors.map((collector) => this.#telemetrySource(collector)),
        { stream: 'clock', proof: 'clocks', ...THROUGHOUT },
      ],
      unobserved: plan.guests.flatMap((guest) => {
        const [noPrograms, noLinks] = [this.#whyUnwitnessed(guest), whyNoLinks(guest)];
        if (noPrograms) return { stream: execStream(guest), reason: noPrograms };
        return noLinks ? { stream: linksStream(guest), reason: noLinks } : [];
      }),
      policy: containmentPolicy(plan, uplinks),
    };
    this.#isDeclared = true;
    this.#log.add({ ...declaration, ...now() });
    await this.#sensors?.startCanaries();
    this.#mark('release');
  }

  guestsReady(channelOf: (guest: string) => Channel): void {
    const { driver } = this.#setup;
    for (const collector of this.#collectors) {
      const read = readerFor(channelOf(collector.guest), collector);
      this.exports.set(collector.name, new TelemetryExport(driver, collector, read));
    }
    const exports = [...this.exports.values()];
    this.#ready = Promise.all(exports.map((exported) => exported.begin())).then(() => {
      this.#mark('ready');
      this.#telemetry = exports.map((exported) => exported.run(this.#telemetryEnd.signal));
    });
  }

  poll(withWitness: boolean): void {
    this.#sensors?.poll(withWitness);
    if (!withWitness) return;
    for (const witness of this.#vmWitnesses.values()) witness.poll();
  }

  /** From now on, records who opens this file. */
  async watchFile(guest: string, path: string): Promise<void> {
    const inVm = this.#vmWitnesses.get(guest);
    await (inVm ? inVm.watchFile(path) : this.#sensors?.watchFile(guest, path));
  }

  /** Ships every exec so far. False when a witness cannot vouch for this moment. */
  async catchUpWitness(): Promise<boolean> {
    const answers = await Promise.all([
      ...[this.#sensors?.catchUpWitness() ?? []].flat(),
      ...[...this.#vmWitnesses.values()].map((witness) => witness.catchUp()),
    ]);
    return answers.length > 0 && answers.every(Boolean);
  }

  /** Takes the last of each log, while its guest can still be read. */
  async guestsStopping(): Promise<void> {
    await this.#ready;
    this.#mark('stopping');
    this.#telemetryEnd.abort();
    await Promise.all(this.#telemetry);
    await Promise.all([...this.#vmWitnesses.values()].map((witness) => witness.stop()));
  }

  async guestsRemoved(): Promise<void> {
    this.#mark('removed');
    this.stoppedCleanly = (await this.#sensors?.stop()) ?? true;
  }

  #prepareVmWitnesses(): void {
    const { driver: writer } = this.#setup;
    for (const { name, os, machine } of this.#guests) {
      if (!machine) continue;
      if (!machine.opaque) this.#vmWitnesses.set(name, new VmWitness(writer, name));
      else {
        const reason = os === 'windows' ? 'os-windows' : 'guest-opaque';
        new ExecLog(writer, name).note({
          outcome: 'unsupported',
          reason,
          errno: null,
          detail: OPAQUE,
        });
      }
    }
  }

  #pin(sessions: [guest: string, session: string][]): void {
    const stamp = now();
    const pins = sessions.map(([guest, session]) => {
      const event = this.#pinned.has(guest) ? 're-pinned' : 'pinned';
      this.#pinned.add(guest);
      return jsonLine({ event, guest, session, ...stamp } satisfies Lines['session']);
    });
    if (pins.length > 0) this.#setup.driver.append('session', pins.join(''), instant(stamp));
  }

  #whyUnwitnessed({ kind, machine }: PlanGuest): string | undefined {
    if (!this.#setup.settings.execWitness) return 'the exec witness is turned off';
    if (machine?.opaque) return OPAQUE;
    return kind === 'vm' ? undefined : this.#sensors?.unsupported;
  }

  #telemetrySource({ name }: Collector): DeclaredSource {
    return {
      stream: `telemetry/${name}`,
      proof: 'polls',
      from: 'ready',
      until: 'stopping',
      max_quiet_s: this.#setup.settings.quietSeconds.get(name),
    };
  }

  #mark(mark: Mark): void {
    if (this.#isDeclared) this.#log.addNow({ event: 'mark', mark, ...now() });
  }
}
